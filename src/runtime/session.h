#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "gpu/context.h"
#include "package/package.h"
#include "plan/request.h"
#include "tuning/records.h"
#include "wgk/device.h"

namespace wgk::runtime {

/// What a Device is: an open GPU and its tuning records. Always owned by a shared_ptr.
class Session : public std::enable_shared_from_this<Session> {
 public:
  /// The adapter is the one that `context_options` names.
  Session(const DeviceOptions& options, const gpu::ContextOptions& context_options);

  [[nodiscard]] static const std::shared_ptr<Session>& of(const Device& device) {
    return device.session_;
  }
  [[nodiscard]] Device as_device() { return Device(shared_from_this(), nullptr); }

  [[nodiscard]] gpu::Context& context() { return context_; }

  /// The plan that a call would run, shaped by a tuning record if one applies.
  [[nodiscard]] tuning::TunedPlan plan(const package::Package& package,
                                       const plan::Request& request) const;

  [[nodiscard]] const std::function<void(std::string_view)>& warning_handler() const {
    return warn_;
  }

  /// Passes on the package's warnings.
  [[nodiscard]] Kernel kernel(package::PackagePtr package);

  [[nodiscard]] Tensor upload(const HostTensor& tensor);

 private:
  std::function<void(std::string_view)> warn_;
  gpu::Context context_;
  std::optional<tuning::Records> records_;
};

}  // namespace wgk::runtime
