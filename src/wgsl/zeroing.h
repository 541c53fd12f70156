#pragma once

#include "wgsl/edits.h"
#include "wgsl/outline.h"

namespace wgk::wgsl {

/// Makes the entry point begin by zeroing workgroup memory, as WGSL promises and wgpu-native omits.
void zero_workgroup_memory(const Outline& outline, Edits& edits);

}  // namespace wgk::wgsl
