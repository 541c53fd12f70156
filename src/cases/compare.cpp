#include "cases/compare.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include <fmt/format.h>

#include "core/dtype.h"
#include "core/elements.h"
#include "core/parallel.h"
#include "core/shape.h"

namespace wgk::cases {
namespace {

/// The failures in a run of elements.
struct Failures {
  std::size_t count = 0;
  std::size_t first = 0;
  std::size_t worst = 0;
  double worst_excess = -1;  ///< By how much it is beyond its tolerance.

  /// `later` covers elements after these.
  void add(const Failures& later) {
    if (count == 0) first = later.first;
    count += later.count;
    if (later.worst_excess > worst_excess) {
      worst = later.worst;
      worst_excess = later.worst_excess;
    }
  }
};

Failures compare_range(const HostTensor& got, const HostTensor& want, const Tolerance& tolerance,
                       std::size_t begin, std::size_t end) {
  constexpr std::size_t block_size = 2048;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  // A double cannot tell large int64 values apart.
  const bool both_int64 = got.dtype() == DType::int64 && want.dtype() == DType::int64;
  std::array<double, block_size> got_block;
  std::array<double, block_size> want_block;
  Failures failures;
  for (std::size_t first = begin; first < end; first += block_size) {
    const std::size_t count = std::min(block_size, end - first);
    read_elements(got, first, std::span(got_block).first(count));
    read_elements(want, first, std::span(want_block).first(count));
    for (std::size_t i = 0; i < count; ++i) {
      const double a = got_block[i];
      const double b = want_block[i];
      const std::size_t index = first + i;
      const double excess = std::abs(a - b) - tolerance.absolute - tolerance.relative * std::abs(b);
      const bool passes =
          both_int64
              ? got.elements<std::int64_t>()[index] == want.elements<std::int64_t>()[index]
              : excess <= 0 || a == b || (tolerance.allow_nan && std::isnan(a) && std::isnan(b));
      if (!passes) failures.add({1, index, index, std::isnan(excess) ? infinity : excess});
    }
  }
  return failures;
}

std::string format_element(const HostTensor& tensor, std::size_t index) {
  if (tensor.dtype() == DType::int64) return std::to_string(tensor.elements<std::int64_t>()[index]);
  double value = 0;
  read_elements(tensor, index, {&value, 1});
  return is_floating(tensor.dtype()) ? fmt::to_string(static_cast<float>(value))
                                     : fmt::format("{:.0f}", value);
}

std::string describe_element(const HostTensor& got, const HostTensor& want, std::size_t index) {
  Shape position = got.shape();
  auto rest = static_cast<std::int64_t>(index);
  for (std::size_t axis = position.size(); axis-- > 0;) {
    position[axis] = rest % got.shape()[axis];
    rest /= got.shape()[axis];
  }
  return fmt::format("at {}: got {}, expected {}", format_shape(position),
                     format_element(got, index), format_element(want, index));
}

}  // namespace

Tolerance default_tolerance(DType dtype) {
  return {.absolute = dtype == DType::float16 ? 1e-3 : 1e-5};
}

std::optional<std::string> find_mismatch(const HostTensor& got, const HostTensor& want,
                                         const Tolerance& tolerance) {
  const bool floating = is_floating(got.dtype()) || is_floating(want.dtype());
  if (got.shape() != want.shape() || (floating && got.dtype() != want.dtype())) {
    return fmt::format("got {} {}, expected {} {}", got.dtype(), format_shape(got.shape()),
                       want.dtype(), format_shape(want.shape()));
  }

  constexpr std::size_t task_size = 1 << 18;
  const std::size_t count = got.element_count();
  std::vector<Failures> parts(ceil_div(count, task_size));
  parallel_for(parts.size(), [&](std::size_t task) {
    parts[task] = compare_range(got, want, floating ? tolerance : Tolerance{}, task * task_size,
                                std::min(count, (task + 1) * task_size));
  });
  Failures all;
  for (const Failures& part : parts) all.add(part);
  if (all.count == 0) return std::nullopt;

  std::string text = fmt::format("{} of {} elements differ; first {}", all.count, count,
                                 describe_element(got, want, all.first));
  if (all.worst != all.first) text += "; worst " + describe_element(got, want, all.worst);
  if (floating) {
    text += fmt::format(" (tolerance {:g} + {:g} x |expected|)", tolerance.absolute,
                        tolerance.relative);
  }
  return text;
}

}  // namespace wgk::cases
