#pragma once

#include <string>
#include <string_view>

#include "wgk/kernel.h"
#include "wgk/model.h"

// What the C interface takes and gives as JSON.
namespace wgk::c {

/// Throws Error with the JSON path.
[[nodiscard]] CallOptions parse_call_options(std::string_view json);

[[nodiscard]] std::string signature_json(const Model& model);

}  // namespace wgk::c
