#pragma once

#include <cstdint>
#include <vector>

#include "wgk/host_tensor.h"

// Between tensors and the numbers that references compute with.
namespace wgk::reference {

[[nodiscard]] std::vector<double> real_elements(const HostTensor& tensor);

/// Rounds to a floating dtype. For any other, each value must be in its range.
[[nodiscard]] HostTensor from_reals(DType dtype, const Shape& shape,
                                    const std::vector<double>& values);

/// Keeps the bits of each value that an integer dtype has room for.
[[nodiscard]] HostTensor from_low_bits(DType dtype, const Shape& shape,
                                       const std::vector<std::int64_t>& values);

/// The nearest float16, or for any other dtype the nearest float32.
[[nodiscard]] double rounded_to(DType dtype, double value);

/// Rounds toward zero. NaN gives 0.
[[nodiscard]] std::int64_t saturating_int64(double value);

}  // namespace wgk::reference
