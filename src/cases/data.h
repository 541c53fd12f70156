#pragma once

#include <cstdint>
#include <variant>

#include "wgk/host_tensor.h"

namespace wgk::cases {

/// A list, repeated or cut to the tensor's length. It has the tensor's dtype.
struct Cycle {
  HostTensor values;
};

/// From `start` to `end` in equal steps.
struct Linspace {
  double start = 0;
  double end = 0;
};

/// The format's `fillFloat32`: offset + scale * (sin(i * sin_step) + cos(i * cos_step)) / 2.
struct Waves {
  double sin_step = 0;
  double cos_step = 0;
  double scale = 1;
  double offset = 0;
};

/// offset + scale * a standard normal.
struct Normal {
  std::uint64_t seed = 0;
  double scale = 1;
  double offset = 0;
};

/// offset + scale * u, with u in [-1, 1) or [0, 1).
struct Uniform {
  std::uint64_t seed = 0;
  double scale = 1;
  double offset = 0;
  bool is_signed = true;
};

/// Whole numbers in [min, max).
struct RandomInteger {
  std::uint64_t seed = 0;
  std::int64_t min = 0;
  std::int64_t max = 1;
};

/// (i * step) % mod
struct LinearMod {
  std::int64_t mod = 1;
  std::int64_t step = 1;
};

/// The recipe for a tensor's elements.
using Data = std::variant<Cycle, Linspace, Waves, Normal, Uniform, RandomInteger, LinearMod>;

/// Every value of an integer dtype or bool that a double holds too.
[[nodiscard]] RandomInteger any_integer(DType dtype, std::uint64_t seed = 0);

/// Random elements are the same on every platform and for any number of threads. Normal and uniform
/// ones are clamped to an integer dtype's range; for any other value outside it, this throws Error.
[[nodiscard]] HostTensor generate(const Data& data, DType dtype, const Shape& shape);

/// Standard normal floats, integers from 0 to 99, or fair booleans.
[[nodiscard]] HostTensor random_tensor(DType dtype, const Shape& shape, std::uint64_t seed = 0);

}  // namespace wgk::cases
