#include "reference/conv_geometry.h"

#include <algorithm>
#include <array>

#include "core/fail.h"
#include "core/parallel.h"
#include "core/shape.h"
#include "reference/positions.h"

namespace wgk::reference {

Windows windows_over(const Call& call, const Shape& image, const Shape& kernel) {
  const std::size_t count = image.size();
  const Integers pads = per_axis_attribute(call, "pads", 2 * count, 0);
  const std::string auto_pad = string_attribute(call, "auto_pad").value_or("NOTSET");
  Windows windows{image,
                  kernel,
                  {},
                  per_axis_attribute(call, "strides", count, 1),
                  per_axis_attribute(call, "dilations", count, 1),
                  {}};
  for (std::size_t axis = 0; axis < count; ++axis) {
    const std::int64_t stride = windows.strides[axis];
    if (std::min({kernel.at(axis), stride, windows.dilations[axis]}) < 1) {
      fail("the kernel's sizes, strides and dilations must be positive");
    }
    const std::int64_t span = element_count({kernel[axis] - 1, windows.dilations[axis]}) + 1;
    if (auto_pad.starts_with("SAME")) {
      windows.grid.push_back(ceil_div(image[axis], stride));
      const std::int64_t total =
          std::max<std::int64_t>((windows.grid[axis] - 1) * stride + span - image[axis], 0);
      windows.pads_before.push_back(auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2);
    } else {
      const std::int64_t padded = pads[axis] + image[axis] + pads[count + axis];
      if (padded < span) fail("a window of {} does not fit a padded axis of {}", span, padded);
      windows.grid.push_back((padded - span) / stride + 1);
      windows.pads_before.push_back(pads[axis]);
    }
  }
  return windows;
}

Integers tap_indices(const Windows& windows) {
  Integers indices;
  Integers at(windows.image.size());
  for_each_position(windows.kernel, [&](const Integers& tap, std::int64_t) {
    for_each_position(windows.grid, [&](const Integers& window, std::int64_t) {
      for (std::size_t axis = 0; axis < at.size(); ++axis) {
        at[axis] = window[axis] * windows.strides[axis] + tap[axis] * windows.dilations[axis] -
                   windows.pads_before[axis];
      }
      indices.push_back(index_of_position(at, windows.image).value_or(-1));
    });
  });
  return indices;
}

Shape planes_of(std::int64_t images, std::int64_t channels, const Shape& image) {
  Shape shape{images, channels};
  shape.insert(shape.end(), image.begin(), image.end());
  return shape;
}

Shape ConvGeometry::output_shape() const {
  return planes_of(images, groups * out_channels, windows.grid);
}

Shape spatial_sizes(const Shape& shape) {
  return {shape.begin() + 2, shape.end()};
}

ConvGeometry conv_geometry(const Call& call, const Shape& x, const Shape& w) {
  const std::int64_t groups = integer_attribute(call, "group").value_or(1);
  if (x.size() < 3 || w.size() != x.size() || groups < 1 || w[0] % groups != 0 ||
      element_count({w[1], groups}) != x[1]) {
    fail("x {} and w {} do not make a convolution of {} groups", format_shape(x), format_shape(w),
         groups);
  }
  return {x[0], groups, w[1], w[0] / groups,
          windows_over(call, spatial_sizes(x), spatial_sizes(w))};
}

std::vector<double> convolve(const ConvGeometry& geometry, const TapReader& read,
                             const std::vector<double>& w) {
  std::vector<double> y(element_count(geometry.output_shape()));
  const std::int64_t taps = element_count(geometry.windows.kernel);
  const std::int64_t windows = element_count(geometry.windows.grid);
  const std::int64_t depth = geometry.in_channels * taps;
  // A block of neighbouring windows is summed at once, so that the innermost loop vectorises.
  constexpr std::int64_t block = 32;
  const std::int64_t blocks = ceil_div(windows, block);

  parallel_for(geometry.images * geometry.groups * blocks, [&](std::size_t index) {
    const auto item = static_cast<std::int64_t>(index);
    const std::int64_t image_group = item / blocks;
    const std::int64_t first = item % blocks * block;
    const std::int64_t count = std::min(block, windows - first);
    std::vector<double> columns(depth * block);
    for (std::int64_t term = 0; term < depth; ++term) {
      const std::int64_t plane = image_group * geometry.in_channels + term / taps;
      const std::int64_t tap = term % taps;
      for (std::int64_t i = 0; i < count; ++i)
        columns[term * block + i] = read(plane, tap, first + i);
    }
    for (std::int64_t channel = 0; channel < geometry.out_channels; ++channel) {
      const std::int64_t filter = image_group % geometry.groups * geometry.out_channels + channel;
      std::array<double, block> sums{};
      for (std::int64_t term = 0; term < depth; ++term) {
        const double weight = w[filter * depth + term];
        for (std::int64_t i = 0; i < block; ++i) sums[i] += weight * columns[term * block + i];
      }
      std::copy_n(sums.begin(), count,
                  &y[(image_group * geometry.out_channels + channel) * windows + first]);
    }
  });
  return y;
}

std::vector<double> convolve(const ConvGeometry& geometry, const std::vector<double>& x,
                             const std::vector<double>& w) {
  const Integers indices = tap_indices(geometry.windows);
  const std::int64_t image = element_count(geometry.windows.image);
  const std::int64_t windows = element_count(geometry.windows.grid);
  const TapReader read = [&](std::int64_t plane, std::int64_t tap, std::int64_t window) {
    const std::int64_t index = indices[tap * windows + window];
    return index < 0 ? 0 : x[plane * image + index];
  };
  return convolve(geometry, read, w);
}

}  // namespace wgk::reference
