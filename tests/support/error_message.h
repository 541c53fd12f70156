#pragma once

#include <string>

#include "wgk/error.h"

namespace wgk::testing {

/// The message of the Error that `action` throws.
template <typename Action>
std::string error_message(const Action& action) {
  try {
    static_cast<void>(action());
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace wgk::testing
