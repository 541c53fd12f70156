#pragma once

#include <span>

#include "gpu/context.h"
#include "plan/plan.h"
#include "wgk/host_tensor.h"

namespace wgk::runtime {

/// plan::store, into `destination`.
void upload(gpu::Context& context, const HostTensor& tensor, const plan::Storage& storage,
            const gpu::BufferView& destination);

/// plan::load, from `source`.
void download(gpu::Context& context, const gpu::BufferView& source, const plan::Storage& storage,
              HostTensor& tensor);

struct Download {
  gpu::BufferView source;
  plan::Storage storage;
  HostTensor tensor;  ///< Its copies see the elements.
};

/// The same for several tensors, with one wait.
void download(gpu::Context& context, std::span<Download> downloads,
              const gpu::Checkpoint& checkpoint);

}  // namespace wgk::runtime
