#include "model/open_model.h"

#include <filesystem>
#include <system_error>

#include "core/fail.h"
#include "hub/model_files.h"

namespace wgk::model {

Graph open_model(std::string_view name, const LoadOptions& options, const HasPackage& has_package,
                 const std::function<void(std::string_view)>& warn) {
  std::error_code unreadable;
  const bool is_local = std::filesystem::exists(name, unreadable);
  const auto id = is_local ? std::nullopt : hub::parse_model_id(name, options.revision);
  if (!id) {
    if (!options.revision.empty()) {
      fail("{}: a revision was given, but only a Hub id (owner/name) has one", name);
    }
    return read_onnx_file(name, has_package);
  }
  return at_place(name, [&] {
    hub::ModelFiles files(*id, options);
    for (const std::string& warning : files.warnings()) warn(warning);
    Graph graph = read_onnx_file(files.model(), has_package, [&](const auto& location) {
      return files.fetch_beside(location);
    });
    files.keep();
    return graph;
  });
}

}  // namespace wgk::model
