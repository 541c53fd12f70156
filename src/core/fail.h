#pragma once

#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "wgk/error.h"

namespace wgk {

template <typename... Args>
[[noreturn]] void fail(Error::Kind kind, fmt::format_string<Args...> message, Args&&... args) {
  throw Error(kind, fmt::format(message, std::forward<Args>(args)...));
}

/// Reports bad input: the place, what was found, what was expected, then "\n  " and the way out.
template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  fail(Error::Kind::invalid_input, message, std::forward<Args>(args)...);
}

/// Runs `action`, and puts "place: " before the message of any Error that it throws.
template <typename Action>
decltype(auto) at_place(std::string_view place, Action&& action) {
  try {
    return std::forward<Action>(action)();
  } catch (const Error& error) {
    fail(error.kind(), "{}: {}", place, error.what());
  }
}

}  // namespace wgk
