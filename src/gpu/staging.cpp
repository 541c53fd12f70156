#include "gpu/staging.h"

#include <algorithm>

#include "core/fail.h"
#include "core/shape.h"

namespace wgk::gpu {
namespace {

/// A transfer goes in about four pieces, so that the host's copy overlaps the GPU's. Below 1 MiB a
/// piece would not pay for its submission.
std::size_t piece_bytes(std::size_t total_bytes) {
  constexpr std::size_t smallest = 1 << 20;
  return std::clamp(round_up(total_bytes / 4, smallest), smallest, Staging::chunk_bytes);
}

std::size_t whole_words(std::size_t size_bytes) {
  return round_up<std::size_t>(size_bytes, 4);
}

/// The first write to new memory costs more than the copy itself, so it is best done while the GPU
/// is busy. Returns what is left.
std::span<std::byte> touch_some_pages(std::span<std::byte> memory) {
  constexpr std::size_t page_bytes = 4096;
  const std::size_t size = std::min(memory.size(), 32 * page_bytes);
  for (std::size_t offset = 0; offset < size; offset += page_bytes) memory[offset] = std::byte{0};
  return memory.subspan(size);
}

}  // namespace

void Staging::begin_mapping(Chunk& chunk, WGPUMapMode mode, std::size_t size_bytes) {
  using Shared = std::shared_ptr<std::atomic<Mapping>>;
  const auto on_mapped = [](WGPUMapAsyncStatus status, WGPUStringView, void* state, void*) {
    const std::unique_ptr<Shared> mapping(static_cast<Shared*>(state));
    **mapping = status == WGPUMapAsyncStatus_Success ? Mapping::mapped : Mapping::unmapped;
  };
  *chunk.mapping = Mapping::pending;
  chunk.last_use = stream_.last_submission();
  wgpuBufferMapAsync(chunk.buffer.get(), mode, 0, size_bytes,
                     {.mode = WGPUCallbackMode_AllowSpontaneous,
                      .callback = on_mapped,
                      .userdata1 = new Shared(chunk.mapping)});
}

void Staging::await_mapping(const Chunk& chunk, std::span<std::byte> destination) {
  stream_.wait(chunk.last_use, [&] {
    if (*chunk.mapping != Mapping::pending) return true;
    destination = touch_some_pages(destination);
    return false;
  });
  // Asking for the range of an unmapped buffer would abort the process.
  if (*chunk.mapping != Mapping::mapped)
    fail(Error::Kind::device, "a transfer to or from the GPU failed");
}

void Staging::unmap(Chunk& chunk) {
  if (*chunk.mapping != Mapping::unmapped) wgpuBufferUnmap(chunk.buffer.get());
  *chunk.mapping = Mapping::unmapped;
}

void Staging::open_upload_chunk() {
  stream_.submit();
  upload_index_ = (upload_index_ + 1) % uploads_.size();
  Chunk& chunk = uploads_.at(upload_index_);
  if (!chunk.buffer) {
    chunk.buffer = device_.create_buffer(chunk_bytes,
                                         WGPUBufferUsage_MapWrite | WGPUBufferUsage_CopySrc, true);
    *chunk.mapping = Mapping::mapped;
  }
  await_mapping(chunk);

  void* const memory = wgpuBufferGetMappedRange(chunk.buffer.get(), 0, chunk_bytes);
  upload_room_ = {static_cast<std::byte*>(memory), chunk_bytes};
  stream_.around_next_submission(
      [this, &chunk] {
        upload_room_ = {};
        unmap(chunk);
      },
      [this, &chunk] { begin_mapping(chunk, WGPUMapMode_Write, chunk_bytes); });
}

void Staging::write(Address destination, std::span<const std::byte> bytes) {
  const std::size_t longest_piece = piece_bytes(bytes.size());
  while (!bytes.empty()) {
    const std::size_t size = std::min(bytes.size(), longest_piece);
    const std::size_t padded = whole_words(size);
    if (upload_room_.size() < padded) open_upload_chunk();

    copier_.copy(upload_room_.data(), bytes.data(), size);
    std::ranges::fill(upload_room_.subspan(size, padded - size), std::byte{0});
    const Address staged{uploads_.at(upload_index_).buffer.get(),
                         chunk_bytes - upload_room_.size()};
    stream_.copy(staged, destination, padded);

    upload_room_ = upload_room_.subspan(padded);
    destination.offset_bytes += size;
    bytes = bytes.subspan(size);
    // The last piece travels with the work that follows it.
    if (!bytes.empty()) stream_.submit();
  }
}

void Staging::begin_readback(Chunk& chunk, Address source, std::size_t size_bytes) {
  if (!chunk.buffer) {
    chunk.buffer =
        device_.create_buffer(chunk_bytes, WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst);
  }
  unmap(chunk);
  stream_.copy(source, {chunk.buffer.get(), 0}, whole_words(size_bytes));
  stream_.submit();
  begin_mapping(chunk, WGPUMapMode_Read, whole_words(size_bytes));
}

void Staging::read(Address source, std::span<std::byte> bytes) {
  const std::size_t piece = piece_bytes(bytes.size());
  const std::size_t piece_count = ceil_div(bytes.size(), piece);
  const auto size_of = [&](std::size_t index) {
    return std::min(piece, bytes.size() - index * piece);
  };

  std::size_t begun = 0;
  for (std::size_t index = 0; index < piece_count; ++index) {
    for (; begun < std::min(piece_count, index + readbacks_.size()); ++begun) {
      begin_readback(readbacks_.at(begun % readbacks_.size()),
                     {source.buffer, source.offset_bytes + begun * piece}, size_of(begun));
    }
    const Chunk& chunk = readbacks_.at(index % readbacks_.size());
    await_mapping(chunk, index == 0 ? bytes : std::span<std::byte>());
    const void* const memory =
        wgpuBufferGetConstMappedRange(chunk.buffer.get(), 0, whole_words(size_of(index)));
    copier_.copy(bytes.data() + index * piece, static_cast<const std::byte*>(memory),
                 size_of(index));
  }
}

}  // namespace wgk::gpu
