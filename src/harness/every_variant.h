#pragma once

#include <string>
#include <vector>

#include "cases/case.h"
#include "gpu/context.h"
#include "package/package.h"
#include "plan/request.h"

namespace wgk::harness {

struct VariantRun {
  std::string variant_id;
  cases::Tensors outputs;

  template <typename T>
  [[nodiscard]] std::vector<T> output(const std::string& port) const {
    const auto elements = outputs.at(port).elements<T>();
    return {elements.begin(), elements.end()};
  }
};

/// Runs one call on every eligible variant, with outputs and scratch poisoned. `device` is any
/// profile that the context can serve, such as plan::without_subgroups of its own.
/// `options.variant` leaves out the others. Throws Error if no variant takes the call.
[[nodiscard]] std::vector<VariantRun> run_every_variant(gpu::Context& context,
                                                        const package::Package& package,
                                                        const plan::DeviceProfile& device,
                                                        const cases::Tensors& inputs,
                                                        const CallOptions& options = {});

}  // namespace wgk::harness
