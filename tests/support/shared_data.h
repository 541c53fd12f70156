#pragma once

#include <cstdlib>
#include <filesystem>

#include <gtest/gtest.h>

namespace wgk::testing {

/// Published package files, which live beside the checkout. Tests run in the checkout's root.
inline std::filesystem::path shared_data() {
  const char* configured = std::getenv("WGK_SHARED_DATA");
  return configured != nullptr ? configured : "../shared";
}

}  // namespace wgk::testing

#define WGK_SKIP_WITHOUT_SHARED_DATA()                                 \
  if (!std::filesystem::exists(wgk::testing::shared_data() / "seeds")) \
  GTEST_SKIP() << "no test data in " << wgk::testing::shared_data()
