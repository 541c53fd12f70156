#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "gpu/context.h"
#include "package/package.h"
#include "plan/plan.h"
#include "wgk/kernel.h"

namespace wgk::runtime {

class Session;

/// What a Kernel is: a package on one device, and the calls that it has planned so far.
class Operator {
 public:
  Operator(std::shared_ptr<Session> session, package::PackagePtr package);

  [[nodiscard]] const std::string& id() const { return package_->id(); }

  [[nodiscard]] Outputs call(const Inputs& inputs, const CallOptions& options);

 private:
  using Input = Inputs::mapped_type;

  struct Prepared {
    std::vector<plan::Slot> slots;
    std::vector<plan::Slot> ports;  ///< The plan's slots without its scratch.
    std::vector<plan::Slot>
        counters;  ///< The scratch that tells outputs' sizes, if any is unknown.
    std::shared_ptr<gpu::Program> program;
  };

  [[nodiscard]] std::shared_ptr<const Prepared> prepare(const Inputs& inputs,
                                                        const CallOptions& options);
  [[nodiscard]] std::shared_ptr<const Prepared> plan_and_compile(const Inputs& inputs,
                                                                 const CallOptions& options) const;
  /// Waits for the call, and gives each output that has an upper bound its true shape.
  void narrow_outputs(const Prepared& prepared, std::span<const gpu::BufferView> views,
                      Outputs& outputs) const;
  /// The elements of an input, if the planner reads them.
  [[nodiscard]] std::optional<std::vector<double>> values_for_planner(const std::string& name,
                                                                      const Input& input) const;

  [[nodiscard]] gpu::BufferView bind_input(const plan::Slot& port, const Input& input) const;
  /// The tensor that the kernel will change: the caller's own, if it can be bound as it is.
  [[nodiscard]] std::shared_ptr<DeviceTensor> bind_in_place(const plan::Slot& port,
                                                            const Input& input) const;
  /// Null for a HostTensor. Throws Error for a tensor of another device.
  [[nodiscard]] std::shared_ptr<DeviceTensor> resident(const Input& input) const;

  std::shared_ptr<Session> session_;
  package::PackagePtr package_;
  std::vector<std::string> inputs_read_by_planner_;

  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<const Prepared>> prepared_;
};

}  // namespace wgk::runtime
