#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "wgk/host_tensor.h"
#include "wgk/kernel.h"
#include "wgk/load_options.h"
#include "wgk/tensor.h"

namespace wgk {

namespace runtime {
class Session;
}

/// A GPU, or a program that stands in for one.
struct Adapter {
  int index = 0;  ///< Its place in Device::adapters().
  std::string name;
  std::string vendor;
  std::string driver;
  std::string backend;  ///< "vulkan", "metal" or "d3d12".
  std::string type;     ///< "discrete", "integrated", "software" or "unknown".
};

struct DeviceOptions {
  /// An index or a part of a name. If empty: $WGK_ADAPTER, else the best adapter.
  std::string adapter{};
  /// Whether calls use what `wgk tune` has recorded for this adapter.
  bool use_tuning = true;
  /// Receives warnings, which otherwise go to standard error.
  std::function<void(std::string_view message)> on_warning{};
};

/// An open adapter with its caches. Cheap to copy; safe to use from several threads.
class Device {
 public:
  /// Throws Error if there is no such adapter.
  explicit Device(const DeviceOptions& options = {});

  /// Best first: discrete, integrated, then software.
  [[nodiscard]] static std::vector<Adapter> adapters();

  [[nodiscard]] const Adapter& adapter() const;

  /// `name` is a built-in operator ("LogSoftmax" or "ai.onnx.LogSoftmax"), a package folder, a
  /// manifest file or a Hub id ("webgpu-kernels/ai.onnx.Add@v1").
  [[nodiscard]] Kernel kernel(std::string_view name, const LoadOptions& options = {}) const;

  [[nodiscard]] Tensor upload(const HostTensor& tensor) const;

  /// Returns when all queued work is done.
  void wait() const;

 private:
  friend class Model;
  friend class runtime::Session;
  explicit Device(std::shared_ptr<runtime::Session> session, std::nullptr_t /*unambiguous*/)
      : session_(std::move(session)) {}

  std::shared_ptr<runtime::Session> session_;
};

}  // namespace wgk
