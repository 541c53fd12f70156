#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace wgk {

/// How a kernel package is found.
struct LoadOptions {
  /// A folder searched first for the package's templates.
  std::filesystem::path templates{};

  /// For a Hub id: a branch, tag or commit. The same as writing `id@revision`.
  std::string revision{};
  /// For a Hub id: allows a publisher other than `webgpu-kernels`.
  bool trust_remote_code = false;
  /// For a Hub id: called as each file downloads. `total_bytes` is 0 while unknown.
  std::function<void(std::string_view file, std::uint64_t done_bytes, std::uint64_t total_bytes)>
      on_progress{};
};

}  // namespace wgk
