#pragma once

#include <functional>
#include <string_view>

#include "model/graph.h"
#include "model/onnx_file.h"
#include "wgk/load_options.h"

namespace wgk::model {

/// Reads whatever a user may name: an ONNX file, or `owner/name[@revision][:file]` on the Hub.
/// Errors name it.
[[nodiscard]] Graph open_model(std::string_view name, const LoadOptions& options,
                               const HasPackage& has_package,
                               const std::function<void(std::string_view)>& warn);

}  // namespace wgk::model
