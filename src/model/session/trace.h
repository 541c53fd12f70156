#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "model/session/call_memo.h"
#include "model/session/derivation.h"
#include "model/session/routine.h"

namespace wgk::model {

/// The tensors of a run that are still to be read, apart from the routine's own constants.
using LiveValues = std::map<TensorId, Value>;

/// Whether the tensor is on the host, and too large to have a buffer to itself.
[[nodiscard]] bool is_large_upload(const Value& value);

/// What a placeholder stands for.
struct TracedTensor {
  plan::Slot slot;
  std::optional<TensorId> given{};  ///< Set if it is live before the trace; else a call makes it.
  bool is_large_upload = false;
};

struct TracedCall {
  const Instruction* instruction = nullptr;
  /// Null for a copy of the first operand to the second, which lies as `copied` says.
  std::shared_ptr<const Treatment> treatment;
  std::vector<Value> operands;  ///< By port: constants and placeholders.
  plan::Slot copied{};
};

/// The kernel calls of a stretch of a routine, for one set of shapes.
struct Trace {
  std::size_t end = 0;  ///< The position of the first instruction that it leaves out.
  std::vector<TracedTensor> tensors;
  std::vector<TracedCall> calls;  ///< Only those that a result needs.
  LiveValues results;             ///< What the stretch makes that is read after it.
};

/// Follows the instructions from `begin` on shapes alone, and folds what needs no more than that.
/// It stops at `limit`, at control flow, and where a shape depends on computed elements. The
/// instruction at `begin`, which must be a kernel's, gets the elements that it needs from `live`.
[[nodiscard]] Trace trace_routine(const Routine& routine, std::size_t begin, std::size_t limit,
                                  const LiveValues& live, CallMemo& memo, Derivations& derivations);

}  // namespace wgk::model
