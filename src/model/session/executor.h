#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "model/session/segment_builder.h"
#include "runtime/call_key.h"
#include "wgk/model.h"

namespace wgk::model {

/// How a run is stopped or looked into.
struct Watch {
  std::function<bool()> is_cancelled{};
  /// If set, nodes run one at a time, and each is shown here. An output that nothing reads is
  /// unset.
  std::function<void(const Step&, const NodeValues& inputs, const NodeValues& outputs)> on_node{};
  /// If set, it hears the GPU's time for each kernel call.
  std::function<void(const Step&, const plan::Plan&, double seconds)> on_call{};
};

/// Runs the routines of one model, which must outlive it, and keeps their plans and working
/// buffers. Not thread-safe.
class Executor {
 public:
  /// For each place in a routine at which a plan starts.
  static constexpr std::size_t max_plans = 64;

  explicit Executor(std::shared_ptr<runtime::Session> session)
      : session_(std::move(session)), builder_(*session_) {}

  [[nodiscard]] runtime::Session& session() const { return *session_; }

  /// Takes and gives the routine's inputs and outputs in order.
  [[nodiscard]] std::vector<Value> run(const Routine& routine, std::vector<Value> inputs,
                                       const Watch& watch);

  /// Throws Cancelled if the run is.
  static void check(const Watch& watch);

  /// How many segments have been planned so far.
  [[nodiscard]] std::uint64_t plans_made() const { return plans_made_; }
  [[nodiscard]] std::uint64_t largest_live_set_bytes() const { return largest_live_set_bytes_; }
  [[nodiscard]] std::uint64_t peak_bytes() const { return peak_bytes_; }

 private:
  /// By what they were planned for, most recently used first.
  using Plans = std::list<std::pair<std::string, Segment>>;

  /// Each returns the position after what it has run.
  std::size_t run_control(const Routine& routine, std::size_t position, LiveValues& live,
                          const Watch& watch);
  std::size_t run_segment(const Routine& routine, std::size_t position, LiveValues& live,
                          const Watch& watch);

  [[nodiscard]] Segment& find_or_plan(const Routine& routine, std::size_t position,
                                      const LiveValues& live, const Watch& watch);
  /// Makes the uploads, and gives the feeds and the products.
  [[nodiscard]] std::vector<gpu::BufferView> supply(const Segment& segment, const LiveValues& live);
  /// All of the segment's buffers but those that each run supplies.
  [[nodiscard]] std::vector<gpu::BufferView> lasting_buffers(const Segment& segment);
  /// Grows the working buffers if they are too small.
  void make_room_for(const Segment& segment);
  void time_calls(const Segment& segment, std::span<const gpu::BufferView> supplied,
                  const Watch& watch);
  void add_results(const Segment& segment, std::span<const gpu::BufferView> products,
                   LiveValues& live) const;
  void note_memory();

  std::shared_ptr<runtime::Session> session_;
  SegmentBuilder builder_;
  std::map<std::pair<const Routine*, std::size_t>, Plans> plans_;
  runtime::CallKey key_;
  /// Shared by all plans, since no tensor that outlives a segment is in them. Largest first.
  std::vector<gpu::BufferView> working_;
  std::vector<gpu::BufferView> zeroed_;
  std::uint64_t plans_made_ = 0;
  std::uint64_t largest_live_set_bytes_ = 0;
  std::uint64_t peak_bytes_ = 0;
};

}  // namespace wgk::model
