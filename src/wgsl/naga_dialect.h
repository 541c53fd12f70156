#pragma once

#include <string>
#include <string_view>

namespace wgk::wgsl {

/// Rewrites standard WGSL into what naga, wgpu's compiler, takes. Lines keep their numbers.
/// With `zero_memory`, the entry point first zeroes its workgroup memory.
[[nodiscard]] std::string to_naga_dialect(std::string_view source, bool zero_memory);

}  // namespace wgk::wgsl
