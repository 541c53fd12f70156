#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "wgk/host_tensor.h"

namespace wgk {

[[nodiscard]] float to_float(Float16 value);

/// Rounds to nearest, ties to even, in one step.
[[nodiscard]] Float16 to_float16(double value);

/// Reads elements from `first` on into `values`, whatever the dtype.
/// An int64 beyond 2^53 is rounded: use to_integers for those.
void read_elements(const HostTensor& tensor, std::size_t first, std::span<double> values);

/// Writes elements from `first` on. Floats are rounded; integers are truncated, and an Error if
/// out of range.
void write_elements(HostTensor& tensor, std::size_t first, std::span<const double> values);

/// Every element, as read_elements gives it.
[[nodiscard]] std::vector<double> to_numbers(const HostTensor& tensor);

/// Every element of an integer or bool tensor, exactly. Throws Error for floats.
[[nodiscard]] std::vector<std::int64_t> to_integers(const HostTensor& tensor);

}  // namespace wgk
