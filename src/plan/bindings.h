#pragma once

#include <string>
#include <vector>

#include "package/manifest.h"
#include "plan/level.h"
#include "plan/plan.h"

namespace wgk::plan {

/// A pass's bindings, each over the whole of one of `slots`. Uniforms are as yet empty.
/// Throws Error for a tensor that is absent, or that WebGPU cannot bind twice in that way.
[[nodiscard]] std::vector<Binding> bind_slots(const package::Pass& pass,
                                              const std::vector<Slot>& slots);

/// The WGSL that declares what bind_slots gave.
[[nodiscard]] std::string declare_resources(const package::Pass& pass,
                                            const std::vector<Binding>& bindings,
                                            const std::vector<Slot>& slots, const Level& level);

[[nodiscard]] std::vector<std::byte> pack_uniform(const package::BindingEntry& entry, Level& level);

/// Words in the layout of a uniform struct.
[[nodiscard]] std::vector<std::byte> pack_words(const std::vector<std::uint32_t>& words);

}  // namespace wgk::plan
