#include "runtime/transfer.h"

#include "plan/storage.h"

namespace wgk::runtime {

void upload(gpu::Context& context, const HostTensor& tensor, const plan::Storage& storage,
            const gpu::BufferView& destination) {
  plan::store(tensor, storage, [&](auto bytes) { context.write(destination, bytes); });
}

void download(gpu::Context& context, const gpu::BufferView& source, const plan::Storage& storage,
              HostTensor& tensor) {
  plan::load([&](auto bytes) { context.read(source, bytes); }, storage, tensor);
}

}  // namespace wgk::runtime
