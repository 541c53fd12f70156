#pragma once

#include <string>

#include "wgk/kernel.h"
#include "wgk/model.h"

// What the C interface takes and gives as JSON.
namespace wgk::c {

// Null gives the defaults. Each throws Error with the JSON path.
[[nodiscard]] LoadOptions parse_kernel_options(const char* json);
[[nodiscard]] ModelOptions parse_model_options(const char* json);
[[nodiscard]] CallOptions parse_call_options(const char* json);

[[nodiscard]] std::string signature_json(const Model& model);

}  // namespace wgk::c
