#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/value.h"

// Tensors as lists along their first axis, as Loop and Scan see them.
namespace wgk::model {

/// Has no first axis.
[[nodiscard]] Value slice_at(runtime::Session& session, const Value& whole, std::int64_t index);

/// Throws Error unless the slices, of which there must be one, have one dtype and shape.
[[nodiscard]] Value stack_slices(runtime::Session& session, const std::vector<Value>& slices);

[[nodiscard]] Value move_axis(runtime::Session& session, const Value& value, std::size_t from,
                              std::size_t to);

}  // namespace wgk::model
