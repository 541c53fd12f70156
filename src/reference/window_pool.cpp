#include <algorithm>
#include <cmath>
#include <limits>

#include "core/dtype.h"
#include "core/shape.h"
#include "reference/conversion.h"
#include "reference/families.h"
#include "reference/lattice.h"

namespace wgk::reference {
namespace {

struct PoolAxis {
  std::int64_t size = 0;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t before = 0;
  std::int64_t after = 0;
};

struct PoolGeometry {
  Integers kernel;
  std::vector<PoolAxis> axes;
  Shape pooled;
};

struct PoolWindow {
  Integers indices;             ///< Of the taps inside x, rising.
  std::int64_t with_padding{};  ///< How many taps lie inside x or its pads.
};

PoolGeometry pool_geometry(const Call& call, const Shape& shape) {
  const std::size_t count = shape.size() - 2;
  PoolGeometry geometry{per_axis_attribute(call, "kernel_shape", count), {}, shape};
  const Integers strides = per_axis_attribute(call, "strides", count, 1);
  const Integers dilations = per_axis_attribute(call, "dilations", count, 1);
  const Integers pads = per_axis_attribute(call, "pads", 2 * count, 0);
  const std::string auto_pad = string_attribute(call, "auto_pad").value_or("NOTSET");
  const bool round_up = integer_attribute(call, "ceil_mode") == 1 && auto_pad == "NOTSET";

  for (std::size_t i = 0; i < count; ++i) {
    PoolAxis axis{shape[2 + i], strides[i], dilations[i], pads[i], pads[count + i]};
    if (std::min({geometry.kernel[i], axis.stride, axis.dilation}) < 1) {
      fail("kernel_shape, strides and dilations must be positive");
    }
    const std::int64_t span = element_count({geometry.kernel[i] - 1, axis.dilation}) + 1;
    std::int64_t windows = 0;
    if (auto_pad.starts_with("SAME")) {
      windows = ceil_div(axis.size, axis.stride);
      const auto total = std::max<std::int64_t>((windows - 1) * axis.stride + span - axis.size, 0);
      axis.before = (auto_pad == "SAME_LOWER" ? total + 1 : total) / 2;
      axis.after = total - axis.before;
    } else {
      const std::int64_t room = axis.before + axis.size + axis.after - span + axis.stride;
      windows = round_up ? ceil_div(room, axis.stride) : room / axis.stride;
      while (round_up && windows > 0 && (windows - 1) * axis.stride >= axis.before + axis.size) {
        --windows;
      }
    }
    geometry.pooled[2 + i] = windows;
    geometry.axes.push_back(axis);
  }
  return geometry;
}

/// Calls `visit` with the window of each output in turn.
template <typename Visit>
void for_each_pool_window(const PoolGeometry& geometry, const Visit& visit) {
  if (element_count(geometry.pooled) == 0) return;
  Integers output(geometry.pooled.size());
  Integers tap(geometry.axes.size());
  PoolWindow window;
  do {
    window.indices.clear();
    window.with_padding = 0;
    do {
      std::int64_t index = output[0] * geometry.pooled[1] + output[1];
      bool inside = true;
      bool padded = true;
      for (std::size_t i = 0; i < tap.size(); ++i) {
        const PoolAxis& axis = geometry.axes[i];
        const std::int64_t at = output[2 + i] * axis.stride + tap[i] * axis.dilation - axis.before;
        inside = inside && at >= 0 && at < axis.size;
        padded = padded && at < axis.size + axis.after;
        if (inside) index = index * axis.size + at;
      }
      if (inside) window.indices.push_back(index);
      if (padded) ++window.with_padding;
    } while (lattice::advance(tap, geometry.kernel));
    visit(window);
  } while (lattice::advance(output, geometry.pooled));
}

std::int64_t column_major_in_plane(std::int64_t index, const Shape& shape) {
  std::int64_t plane = 1;
  for (std::size_t i = 2; i < shape.size(); ++i) plane *= shape[i];
  std::int64_t result = index / plane * plane;
  std::int64_t row_step = plane;
  std::int64_t column_step = 1;
  for (std::size_t i = 2; i < shape.size(); ++i) {
    row_step /= shape[i];
    result += index / row_step % shape[i] * column_step;
    column_step *= shape[i];
  }
  return result;
}

/// NaN beats every number, and the first of equals wins.
Tensors window_max_pool(const Call& call) {
  const HostTensor& x = input(call, "x", 3);
  const lattice::Reals values = real_elements(x);
  const PoolGeometry geometry = pool_geometry(call, x.shape());
  const bool column_major = integer_attribute(call, "storage_order") == 1;
  const double lowest_integer = x.dtype() == DType::int8 ? -128 : 0;

  lattice::Reals y;
  Integers indices;
  for_each_pool_window(geometry, [&](const PoolWindow& window) {
    if (window.indices.empty()) {
      y.push_back(is_floating(x.dtype()) ? -std::numeric_limits<double>::infinity()
                                         : lowest_integer);
      indices.push_back(std::numeric_limits<std::uint32_t>::max());
      return;
    }
    const std::int64_t best =
        *std::ranges::max_element(window.indices, [&](std::int64_t a, std::int64_t b) {
          return !std::isnan(values[a]) && (std::isnan(values[b]) || values[a] < values[b]);
        });
    y.push_back(values[best]);
    indices.push_back(column_major ? column_major_in_plane(best, x.shape()) : best);
  });
  return {{"y", from_reals(x.dtype(), geometry.pooled, y)},
          {"indices", HostTensor(geometry.pooled, indices)}};
}

Tensors window_average_pool(const Call& call) {
  const HostTensor& x = floating_input(call, "x", 3);
  const lattice::Reals values = real_elements(x);
  const PoolGeometry geometry = pool_geometry(call, x.shape());
  const bool include_pads = integer_attribute(call, "count_include_pad") == 1;

  lattice::Reals y;
  for_each_pool_window(geometry, [&](const PoolWindow& window) {
    double sum = 0;
    for (const std::int64_t index : window.indices) sum += values[index];
    const std::int64_t count = include_pads ? window.with_padding : std::ssize(window.indices);
    y.push_back(sum / static_cast<double>(count));
  });
  return {{"y", from_reals(x.dtype(), geometry.pooled, y)}};
}

Tensors window_lp_pool(const Call& call) {
  const HostTensor& x = floating_input(call, "x", 3);
  const lattice::Reals values = real_elements(x);
  const PoolGeometry geometry = pool_geometry(call, x.shape());
  const double p = lattice::real(call.attrs, "p", 2);

  lattice::Reals y;
  for_each_pool_window(geometry, [&](const PoolWindow& window) {
    double sum = 0;
    for (const std::int64_t index : window.indices) sum += std::pow(std::abs(values[index]), p);
    y.push_back(std::pow(sum, 1 / p));
  });
  return {{"y", from_reals(x.dtype(), geometry.pooled, y)}};
}

}  // namespace

Family window_pool_family() {
  return {{"ai.onnx.AveragePool", window_average_pool},
          {"ai.onnx.LpPool", window_lp_pool},
          {"ai.onnx.MaxPool", window_max_pool}};
}

}  // namespace wgk::reference
