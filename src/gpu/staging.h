#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "gpu/command_stream.h"
#include "gpu/parallel_copy.h"

namespace wgk::gpu {

/// Moves bytes between the host and the GPU. Not thread-safe.
///
/// Making a mappable buffer costs more than filling it, so a few chunks are kept and used in turn:
/// the host copies one while the GPU copies another.
class Staging {
 public:
  static constexpr std::size_t chunk_bytes = 4 << 20;
  static constexpr std::size_t chunks_each_way = 4;

  Staging(Device& device, CommandStream& stream) : device_(device), stream_(stream) {}

  /// Pads to a multiple of 4 bytes with zeros.
  void write(Address destination, std::span<const std::byte> bytes);

  struct Range {
    Address source;
    std::span<std::byte> bytes;
  };

  /// Small ranges share a chunk, and so a round trip. `checkpoint` is as for CommandStream::wait.
  void read(std::span<const Range> ranges, const Checkpoint& checkpoint = {});

  /// Makes a chunk to read through, unless there is one.
  void prepare_to_read();

 private:
  enum class Mapping { unmapped, pending, mapped };

  struct Chunk {
    Handle<WGPUBuffer> buffer;
    /// Shared with the callback of a pending mapping, which may outlive the chunk.
    std::shared_ptr<std::atomic<Mapping>> mapping = std::make_shared<std::atomic<Mapping>>();
    native::SubmissionIndex last_use = 0;
  };

  using Chunks = std::array<Chunk, chunks_each_way>;

  void begin_mapping(Chunk& chunk, WGPUMapMode mode, std::size_t size_bytes);
  /// `destination` is memory that is about to be overwritten.
  void await_mapping(const Chunk& chunk, std::span<std::byte> destination = {},
                     const Checkpoint& checkpoint = {});
  static void unmap(Chunk& chunk);

  /// Makes the next upload chunk the open one, until the next submission.
  void open_upload_chunk();
  [[nodiscard]] Handle<WGPUBuffer> create_readback_buffer();
  void begin_readback(Chunk& chunk, std::span<const Range> piece);

  Device& device_;
  CommandStream& stream_;
  ParallelCopy copier_;
  Chunks uploads_;
  /// A read takes a set for itself, since another may begin at its checkpoint.
  std::vector<Chunks> idle_readbacks_;
  std::size_t upload_index_ = 0;
  std::span<std::byte> upload_room_;  ///< What is left of the open chunk; empty if none is open.
};

}  // namespace wgk::gpu
