#pragma once

#include <stdexcept>
#include <string>

namespace wgk {

/// Every failure that wgk reports. The message names the place, then the cause.
class Error : public std::runtime_error {
 public:
  enum class Kind {
    invalid_input,  ///< A file, package or request is wrong, or beyond what the device can do.
    shader,         ///< A package's WGSL did not compile.
    out_of_memory,  ///< Release tensors and try again.
    device,         ///< There is no usable adapter, or the device is lost. Make a new Device.
    network,        ///< A download failed.
  };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] Kind kind() const noexcept { return kind_; }

 private:
  Kind kind_;
};

}  // namespace wgk
