// Stands in for the folder onnx/ in a build that lacks protobuf.
#include "core/fail.h"
#include "model/onnx_file.h"

namespace wgk::model {

Graph parse_onnx(std::string_view /*bytes*/, const HasPackage& /*has_package*/) {
  fail("this build of wgk cannot read ONNX models\n  build it with protobuf and -DWGK_ONNX=ON");
}

Graph read_onnx_file(const std::filesystem::path& /*path*/, const HasPackage& has_package,
                     const FindData& /*find_data*/) {
  return parse_onnx({}, has_package);
}

std::string onnx_type_name(std::int64_t code) {
  return fmt::format("data type {}", code);
}

}  // namespace wgk::model
