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

/// The ranges that travel in one chunk, where each starts on a word.
using Piece = std::vector<Staging::Range>;

std::size_t staged_bytes(std::span<const Staging::Range> ranges) {
  std::size_t total = 0;
  for (const Staging::Range& range : ranges) total += whole_words(range.bytes.size());
  return total;
}

std::vector<Piece> cut_into_pieces(std::span<const Staging::Range> ranges) {
  const std::size_t longest_piece = piece_bytes(staged_bytes(ranges));
  std::vector<Piece> pieces;
  std::size_t room = 0;
  for (Staging::Range rest : ranges) {
    while (!rest.bytes.empty()) {
      if (room == 0) {
        pieces.emplace_back();
        room = longest_piece;
      }
      const std::size_t size = std::min(room, rest.bytes.size());
      pieces.back().push_back({rest.source, rest.bytes.first(size)});
      room -= whole_words(size);
      rest.source.offset_bytes += size;
      rest.bytes = rest.bytes.subspan(size);
    }
  }
  return pieces;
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

void Staging::await_mapping(const Chunk& chunk, std::span<std::byte> destination,
                            const Checkpoint& checkpoint) {
  const auto is_settled = [&] {
    if (*chunk.mapping != Mapping::pending) return true;
    destination = touch_some_pages(destination);
    return false;
  };
  stream_.wait(chunk.last_use, is_settled, checkpoint);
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

Handle<WGPUBuffer> Staging::create_readback_buffer() {
  return device_.create_buffer(chunk_bytes, WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst);
}

void Staging::prepare_to_read() {
  if (!idle_readbacks_.empty()) return;
  idle_readbacks_.emplace_back().front().buffer = create_readback_buffer();
}

void Staging::begin_readback(Chunk& chunk, std::span<const Range> piece) {
  if (!chunk.buffer) chunk.buffer = create_readback_buffer();
  unmap(chunk);
  Address staged{chunk.buffer.get(), 0};
  for (const auto& [source, bytes] : piece) {
    stream_.copy(source, staged, whole_words(bytes.size()));
    staged.offset_bytes += whole_words(bytes.size());
  }
  stream_.submit();
  begin_mapping(chunk, WGPUMapMode_Read, staged.offset_bytes);
}

void Staging::read(std::span<const Range> ranges, const Checkpoint& checkpoint) {
  const std::vector<Piece> pieces = cut_into_pieces(ranges);
  if (pieces.empty()) return;
  const std::span<std::byte> largest =
      std::ranges::max(ranges, {}, [](const Range& range) { return range.bytes.size(); }).bytes;
  // A read that throws drops its chunks, since their mappings may still be pending.
  if (idle_readbacks_.empty()) idle_readbacks_.emplace_back();
  Chunks chunks = std::move(idle_readbacks_.back());
  idle_readbacks_.pop_back();

  std::size_t begun = 0;
  for (std::size_t index = 0; index < pieces.size(); ++index) {
    for (; begun < std::min(pieces.size(), index + chunks.size()); ++begun) {
      begin_readback(chunks.at(begun % chunks.size()), pieces[begun]);
    }
    const Chunk& chunk = chunks.at(index % chunks.size());
    await_mapping(chunk, index == 0 ? largest : std::span<std::byte>(), checkpoint);
    const auto* staged = static_cast<const std::byte*>(
        wgpuBufferGetConstMappedRange(chunk.buffer.get(), 0, staged_bytes(pieces[index])));
    for (const auto& [source, bytes] : pieces[index]) {
      copier_.copy(bytes.data(), staged, bytes.size());
      staged += whole_words(bytes.size());
    }
  }
  idle_readbacks_.push_back(std::move(chunks));
}

}  // namespace wgk::gpu
