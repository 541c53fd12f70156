#pragma once

#include "gpu/context.h"
#include "plan/plan.h"
#include "wgk/host_tensor.h"

namespace wgk::runtime {

/// Writes `tensor` to `destination` as `storage`: small integers widened or packed, int64 narrowed.
/// Throws Error, naming the element, if narrowing would change a value and may not saturate.
void upload(gpu::Context& context, const HostTensor& tensor, const plan::Storage& storage,
            const gpu::BufferView& destination);

/// The reverse, into `tensor`, whose dtype is the logical one or `storage.dtype`.
void download(gpu::Context& context, const gpu::BufferView& source, const plan::Storage& storage,
              HostTensor& tensor);

}  // namespace wgk::runtime
