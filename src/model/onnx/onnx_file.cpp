#include "model/onnx_file.h"

#include <utility>

#include <onnx-ml.pb.h>

#include "core/fail.h"
#include "core/files.h"
#include "model/builtins.h"
#include "model/onnx/graph_reader.h"
#include "model/onnx/outline.h"
#include "model/onnx/stored_data.h"

namespace wgk::model {
namespace {

Graph read_model(std::string_view bytes, StoredData data, const HasPackage& has_package) {
  onnx::ModelProto model;
  if (!std::in_range<int>(bytes.size()) ||
      !model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    fail("this is not an ONNX model, or it is damaged or cut short");
  }
  if (model.graph().output().empty()) {
    fail("this is not an ONNX model, or it is cut short: it has no graph with an output");
  }
  Graph graph = read_main_graph(model, data, has_package ? has_package : has_builtin);
  data.fill();
  return graph;
}

/// What a clone holds in place of a large file, until that is fetched.
void refuse_lfs_pointer(std::istream& file) {
  constexpr std::string_view pointer = "version https://git-lfs";
  std::string start(pointer.size(), '\0');
  file.read(start.data(), std::ssize(start));
  if (start == pointer) fail("this is not an ONNX model, but a pointer to one\n  run git lfs pull");
  file.clear();
}

}  // namespace

Graph parse_onnx(std::string_view bytes, const HasPackage& has_package) {
  return read_model(bytes, {}, has_package);
}

Graph read_onnx_file(const std::filesystem::path& path, const HasPackage& has_package,
                     const FindData& find_data) {
  std::ifstream file = open_for_reading(path);
  return at_place(path.string(), [&] {
    refuse_lfs_pointer(file);
    const std::streamoff size_bytes = file.seekg(0, std::ios::end).tellg();
    const std::string outline = read_outline(file.seekg(0), static_cast<std::uint64_t>(size_bytes));
    return read_model(outline, {path, find_data ? find_data : data_beside(path)}, has_package);
  });
}

}  // namespace wgk::model
