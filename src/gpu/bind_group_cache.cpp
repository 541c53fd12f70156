#include "gpu/bind_group_cache.h"

#include <utility>

#include "gpu/buffer_pool.h"

namespace wgk::gpu {
namespace {

/// A caller who keeps every output would otherwise grow the cache without end.
constexpr std::size_t max_entries = 16384;

}  // namespace

const BindGroups& BindGroupCache::get(Program& program, std::span<const BufferView> slots) {
  key_.assign(1, program.id());
  for (const BufferView& view : slots)
    key_.insert(key_.end(), {view.buffer->id, view.offset_bytes});
  if (const auto found = entries_.find(key_); found != entries_.end()) return found->second;

  BindGroups groups = program.bind(device_, slots);
  created_ += groups.size();
  if (entries_.size() >= max_entries) entries_.clear();
  return entries_[key_] = std::move(groups);
}

void BindGroupCache::forget_buffer(std::uint64_t buffer_id) {
  std::erase_if(entries_, [&](const auto& entry) {
    const Key& key = entry.first;
    for (std::size_t at = 1; at < key.size(); at += 2) {
      if (key[at] == buffer_id) return true;
    }
    return false;
  });
}

void BindGroupCache::forget_program(std::uint64_t program_id) {
  entries_.erase(entries_.lower_bound({program_id}), entries_.lower_bound({program_id + 1}));
}

}  // namespace wgk::gpu
