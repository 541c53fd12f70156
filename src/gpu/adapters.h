#pragma once

#include <string_view>
#include <vector>

#include "gpu/context.h"
#include "gpu/handle.h"

namespace wgk::gpu {

struct FoundAdapter {
  Handle<WGPUAdapter> handle;
  AdapterFacts facts;
};

/// `wanted` is as DeviceOptions::adapter. Throws Error, listing the adapters, if none matches.
[[nodiscard]] FoundAdapter choose_adapter(std::string_view wanted);

/// What `device` can do, which may be less than its adapter could.
[[nodiscard]] AdapterFacts facts_of_device(WGPUAdapter adapter, WGPUDevice device);

/// What to ask of an adapter, for a device that behaves as `profile` says.
[[nodiscard]] std::vector<WGPUFeatureName> features_to_request(const plan::DeviceProfile& profile);
[[nodiscard]] WGPULimits limits_to_request(const plan::DeviceProfile& profile);

/// `profile` without what `options` rule out.
[[nodiscard]] plan::DeviceProfile restricted(plan::DeviceProfile profile,
                                             const ContextOptions& options);

}  // namespace wgk::gpu
