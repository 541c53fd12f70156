#pragma once

#include <cstddef>
#include <functional>

#include "model/session/call_memo.h"
#include "model/session/derivation.h"
#include "model/session/segment.h"
#include "runtime/session.h"

namespace wgk::model {

/// Turns stretches of a model's routines into segments that are ready to be recorded.
class SegmentBuilder {
 public:
  explicit SegmentBuilder(runtime::Session& session)
      : session_(session), memo_(session.context().profile()), derivations_(session) {}

  /// Traces as trace_routine does, plans and compiles on all cores, and puts the weights on the
  /// GPU. `checkpoint` is called on this thread, often and whenever memory use peaks; it may throw.
  /// `reserve` gets the segment while its kernels compile, to make its working buffers.
  [[nodiscard]] Segment build(const Routine& routine, std::size_t begin, std::size_t limit,
                              const LiveValues& live, const std::function<void()>& checkpoint,
                              const std::function<void(const Segment&)>& reserve);

 private:
  void upload(Segment::Weight& weight, const std::function<void()>& checkpoint);

  runtime::Session& session_;
  CallMemo memo_;
  Derivations derivations_;
};

}  // namespace wgk::model
