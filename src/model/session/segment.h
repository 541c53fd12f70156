#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "gpu/context.h"
#include "model/session/trace.h"

namespace wgk::model {

/// A stretch of a routine as a list of dispatches, for one set of shapes.
///
/// Its calls number their buffers in this order: feeds, products, weights, working buffers, and
/// working buffers that stay zero.
struct Segment {
  /// A live tensor that the calls read.
  struct Feed {
    TensorId tensor = 0;
    plan::Slot slot;
  };

  /// The same for one that each run uploads into a buffer that other tensors use later.
  struct Upload {
    Feed feed;
    std::size_t buffer = 0;
  };

  /// A constant that the calls read.
  struct Weight {
    std::shared_ptr<Constant> constant;
    plan::Storage storage;
    gpu::BufferView view{};
  };

  /// A tensor that is read after the segment. If it is no constant, it is a view of one of the two.
  struct Result {
    TensorId tensor = 0;
    Value value;
    std::optional<TensorId> given{};
    std::optional<std::size_t> product{};
  };

  /// Where a call comes from.
  struct Source {
    const Instruction* instruction = nullptr;
    std::shared_ptr<const Treatment> treatment;  ///< Null for a copy.
  };

  std::size_t end = 0;
  std::vector<Feed> feeds;
  std::vector<Upload> uploads;
  /// New buffers in each run: the results, and the counters that tell their sizes.
  std::vector<plan::Slot> products;
  std::vector<Weight> weights;
  std::vector<std::uint64_t> working_bytes;
  std::vector<std::uint64_t> zeroed_bytes;
  std::vector<gpu::ListedCall> calls;
  std::vector<Source> sources;  ///< One for each call.
  std::vector<Result> results;
  std::uint64_t largest_live_set_bytes = 0;

  /// Dropped when the model's working buffers change.
  std::shared_ptr<gpu::Recording> recording;
};

/// Gives the trace's tensors their buffers. Its calls must be planned. The segment has no programs
/// and no weights on the GPU yet.
[[nodiscard]] Segment lay_out(const Trace& trace, Derivations& derivations);

}  // namespace wgk::model
