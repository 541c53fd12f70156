#pragma once

#include <string>
#include <vector>

#include "package/package.h"

namespace wgk::testing {

/// Every built-in package's id, but only some in a sanitized build. That build is many times
/// slower, and it tests the C++ code, which all packages share.
inline std::vector<std::string> builtins_to_test() {
#ifdef WGK_SANITIZED
  constexpr std::size_t stride = 16;
#else
  constexpr std::size_t stride = 1;
#endif
  const std::vector<std::string> all = package::builtin_ids();
  std::vector<std::string> sample;
  for (std::size_t i = 0; i < all.size(); i += stride) sample.push_back(all[i]);
  return sample;
}

}  // namespace wgk::testing
