#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace wgk::wgsl {

/// Operators within each other. A bracket or an `else` counts as `nesting_cost` of them.
inline constexpr int max_depth = 4096;
inline constexpr int nesting_cost = 8;
/// At module scope, where each can depend on the next.
inline constexpr int max_declarations = 8192;

struct Excess {
  std::size_t line_index = 0;
  std::string cause;
};

/// Where `source` passes one of these limits. wgpu's compiler follows such chains by recursion,
/// and a much longer one would overflow the stack.
[[nodiscard]] std::optional<Excess> find_excess_depth(std::string_view source);

}  // namespace wgk::wgsl
