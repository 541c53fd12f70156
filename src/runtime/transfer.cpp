#include "runtime/transfer.h"

#include <vector>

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

void download(gpu::Context& context, std::span<Download> downloads,
              const gpu::Checkpoint& checkpoint) {
  std::vector<HostTensor> stored;
  std::vector<gpu::Readback> readbacks;
  for (auto& [source, storage, tensor] : downloads) {
    readbacks.push_back({source, stored.emplace_back(plan::begin_load(storage, tensor)).bytes()});
  }
  context.read(readbacks, checkpoint);
  for (std::size_t index = 0; index < downloads.size(); ++index) {
    plan::finish_load(stored[index], downloads[index].tensor);
  }
}

}  // namespace wgk::runtime
