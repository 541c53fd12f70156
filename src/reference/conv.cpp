#include <algorithm>
#include <cmath>

#include "core/elements.h"
#include "core/parallel.h"
#include "core/shape.h"
#include "reference/activation.h"
#include "reference/conv_geometry.h"
#include "reference/conversion.h"
#include "reference/families.h"
#include "reference/lattice.h"
#include "reference/positions.h"

namespace wgk::reference {
namespace {

using lattice::Reals;

/// Empty if the call leaves the input out.
Reals optional_of_shape(const Call& call, std::string_view name, const Shape& shape) {
  const HostTensor* tensor = optional_input(call, name);
  if (tensor == nullptr) return {};
  if (tensor->shape() != shape) {
    fail("input {} has shape {}, but needs {}", name, format_shape(tensor->shape()),
         format_shape(shape));
  }
  return real_elements(*tensor);
}

void add_channel_bias(const Call& call, std::string_view name, const Shape& shape, Reals& y) {
  const Reals bias = optional_of_shape(call, name, {shape[1]});
  if (bias.empty()) return;
  const std::int64_t plane = element_count(spatial_sizes(shape));
  for (std::int64_t first = 0; first < std::ssize(y); first += plane) {
    const double value = bias[first / plane % shape[1]];
    for (std::int64_t i = first; i < first + plane; ++i) y[i] += value;
  }
}

Tensors fused_conv(const Call& call) {
  const HostTensor& x = floating_input(call, "x", 3);
  const HostTensor& w = floating_input(call, "w", 3);
  const ConvGeometry geometry = conv_geometry(call, x.shape(), w.shape());
  const Shape shape = geometry.output_shape();
  Reals y = convolve(geometry, real_elements(x), real_elements(w));
  add_channel_bias(call, "bias", shape, y);
  const Reals residual = optional_of_shape(call, "zResidual", shape);
  for (std::size_t i = 0; i < residual.size(); ++i) y[i] += residual[i];
  apply_fused_activation(call, y);
  return {{"y", from_reals(x.dtype(), shape, y)}};
}

/// The windows lie over the output, and there is one for each element of a plane of x.
Windows transposed_windows(const Call& call, const Shape& grid, const Shape& kernel) {
  const std::size_t count = grid.size();
  const Integers pads = per_axis_attribute(call, "pads", 2 * count, 0);
  const Integers extra = per_axis_attribute(call, "output_padding", count, 0);
  const Integers wanted = per_axis_attribute(call, "output_shape", count, -1);
  const std::string auto_pad = string_attribute(call, "auto_pad").value_or("NOTSET");
  Windows windows{{},
                  kernel,
                  grid,
                  per_axis_attribute(call, "strides", count, 1),
                  per_axis_attribute(call, "dilations", count, 1),
                  {}};
  for (std::size_t axis = 0; axis < count; ++axis) {
    const std::int64_t stretched = element_count({grid[axis], windows.strides[axis]});
    const std::int64_t whole = stretched - windows.strides[axis] + extra[axis] + 1 +
                               element_count({kernel[axis] - 1, windows.dilations[axis]});
    if (wanted[axis] >= 0 || auto_pad.starts_with("SAME")) {
      windows.image.push_back(wanted[axis] >= 0 ? wanted[axis] : stretched);
      const std::int64_t total = std::max<std::int64_t>(whole - windows.image[axis], 0);
      windows.pads_before.push_back(auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2);
    } else {
      windows.image.push_back(whole - pads[axis] - pads[count + axis]);
      windows.pads_before.push_back(pads[axis]);
    }
  }
  return windows;
}

/// Adds what each window holds for one tap to the place of that tap.
void spread_tap(const std::int64_t* indices, std::span<const double> values, double* image) {
  for (std::size_t window = 0; window < values.size(); ++window) {
    if (indices[window] >= 0) image[indices[window]] += values[window];
  }
}

Tensors conv_transpose(const Call& call) {
  const HostTensor& x = floating_input(call, "x", 3);
  const HostTensor& w = floating_input(call, "w", 3);
  const std::int64_t groups = integer_attribute(call, "group").value_or(1);
  if (w.shape().size() != x.shape().size() || w.shape()[0] != x.shape()[1] || groups < 1 ||
      x.shape()[1] % groups != 0) {
    fail("x {} and w {} do not make a transposed convolution of {} groups", format_shape(x.shape()),
         format_shape(w.shape()), groups);
  }
  const std::int64_t in_channels = x.shape()[1] / groups;
  const std::int64_t out_channels = w.shape()[1];
  const Windows windows =
      transposed_windows(call, spatial_sizes(x.shape()), spatial_sizes(w.shape()));
  const Shape shape = planes_of(x.shape()[0], groups * out_channels, windows.image);
  const std::int64_t taps = element_count(windows.kernel);
  const std::int64_t grid = element_count(windows.grid);
  const std::int64_t image = element_count(windows.image);
  const Integers indices = tap_indices(windows);
  const Reals inputs = real_elements(x);
  const Reals weights = real_elements(w);

  Reals y(element_count(shape));
  parallel_for(shape[0] * shape[1], [&](std::size_t index) {
    const auto plane = static_cast<std::int64_t>(index);
    const std::int64_t image_group = plane / out_channels;
    for (std::int64_t tap = 0; tap < taps; ++tap) {
      Reals sums(grid);
      for (std::int64_t channel = 0; channel < in_channels; ++channel) {
        const std::int64_t filter = image_group % groups * in_channels + channel;
        const double weight = weights[(filter * out_channels + plane % out_channels) * taps + tap];
        const double* source = inputs.data() + (image_group * in_channels + channel) * grid;
        for (std::int64_t i = 0; i < grid; ++i) sums[i] += weight * source[i];
      }
      spread_tap(indices.data() + tap * grid, sums, y.data() + plane * image);
    }
  });
  add_channel_bias(call, "bias", shape, y);
  return {{"y", from_reals(x.dtype(), shape, y)}};
}

Tensors col2im(const Call& call) {
  const HostTensor& columns = floating_input(call, "input", 3);
  const Windows windows = windows_over(call, to_integers(input(call, "image_shape")),
                                       to_integers(input(call, "block_shape")));
  const std::int64_t taps = element_count(windows.kernel);
  const std::int64_t grid = element_count(windows.grid);
  const Shape& given = columns.shape();
  if (given.size() != 3 || given[1] % taps != 0 || given[2] != grid) {
    fail("input has shape {}, but needs [N, C * {}, {}]", format_shape(given), taps, grid);
  }
  const Shape shape = planes_of(given[0], given[1] / taps, windows.image);
  const Integers indices = tap_indices(windows);
  const Reals values = real_elements(columns);
  Reals output(element_count(shape));
  for (std::int64_t row = 0; row < given[0] * given[1]; ++row) {
    spread_tap(indices.data() + row % taps * grid, std::span(values).subspan(row * grid, grid),
               output.data() + row / taps * element_count(windows.image));
  }
  return {{"output", from_reals(columns.dtype(), shape, output)}};
}

/// Interpolates linearly along each axis, in an image that is zero all around.
double interpolate_image(const double* image, const Shape& sizes, std::span<const double> at) {
  if (at.empty()) return *image;
  const std::size_t axis = at.size() - 1;
  if (!std::isfinite(at[axis])) return 0;
  std::int64_t step = 1;
  for (std::size_t later = axis + 1; later < sizes.size(); ++later) step *= sizes[later];
  const double below = std::floor(at[axis]);
  double sum = 0;
  for (const double corner : {below, below + 1}) {
    if (corner < 0 || corner >= static_cast<double>(sizes[axis])) continue;
    sum +=
        (1 - std::abs(at[axis] - corner)) *
        interpolate_image(image + static_cast<std::int64_t>(corner) * step, sizes, at.first(axis));
  }
  return sum;
}

Tensors deform_conv(const Call& call) {
  const HostTensor& x = floating_input(call, "x", 3);
  const HostTensor& w = floating_input(call, "w", 3);
  const ConvGeometry geometry = conv_geometry(call, x.shape(), w.shape());
  const Windows& windows = geometry.windows;
  const std::int64_t offset_groups = integer_attribute(call, "offset_group").value_or(1);
  if (offset_groups < 1 || x.shape()[1] % offset_groups != 0) {
    fail("offset_group {} does not divide {} channels", offset_groups, x.shape()[1]);
  }
  const std::int64_t axes = std::ssize(windows.grid);
  const std::int64_t taps = element_count(windows.kernel);
  const std::int64_t grid = element_count(windows.grid);
  const std::int64_t image = element_count(windows.image);
  if (optional_input(call, "offset") == nullptr) fail("input offset is missing");
  const Reals offsets = optional_of_shape(
      call, "offset", planes_of(geometry.images, offset_groups * taps * axes, windows.grid));
  const Reals mask = optional_of_shape(
      call, "mask", planes_of(geometry.images, offset_groups * taps, windows.grid));
  const Reals inputs = real_elements(x);

  const TapReader read = [&](std::int64_t plane, std::int64_t tap, std::int64_t window) {
    const std::int64_t field = plane / (x.shape()[1] / offset_groups) * taps + tap;
    Reals at(axes);
    for (std::int64_t axis = axes, taps_left = tap, windows_left = window; axis-- > 0;) {
      const std::int64_t regular = windows_left % windows.grid[axis] * windows.strides[axis] +
                                   taps_left % windows.kernel[axis] * windows.dilations[axis] -
                                   windows.pads_before[axis];
      at[axis] = static_cast<double>(regular) + offsets[(field * axes + axis) * grid + window];
      taps_left /= windows.kernel[axis];
      windows_left /= windows.grid[axis];
    }
    const double value = interpolate_image(inputs.data() + plane * image, windows.image, at);
    return mask.empty() ? value : value * mask[field * grid + window];
  };
  Reals y = convolve(geometry, read, real_elements(w));
  add_channel_bias(call, "bias", geometry.output_shape(), y);
  return {{"y", from_reals(x.dtype(), geometry.output_shape(), y)}};
}

Tensors causal_conv_with_state(const Call& call) {
  const HostTensor& x = floating_input(call, "inputT", 3);
  const HostTensor& w = floating_input(call, "weightT", 3);
  const Shape& shape = x.shape();
  const std::int64_t taps = w.shape()[2];
  if (shape.size() != 3 || w.shape() != Shape{shape[1], 1, taps}) {
    fail("input {} and weight {} do not match", format_shape(shape), format_shape(w.shape()));
  }
  const std::int64_t dilation = integer_attribute(call, "dilation").value_or(1);
  const std::int64_t history = element_count({taps - 1, dilation});
  const Shape state_shape{shape[0], shape[1], history};
  Reals past = optional_of_shape(call, "pastStateT", state_shape);
  past.resize(element_count(state_shape));
  const Reals inputs = real_elements(x);
  const Reals weights = real_elements(w);

  Reals y;
  Reals present;
  for (std::int64_t row = 0; row < shape[0] * shape[1]; ++row) {
    Reals line(past.begin() + row * history, past.begin() + (row + 1) * history);
    line.insert(line.end(), inputs.begin() + row * shape[2], inputs.begin() + (row + 1) * shape[2]);
    for (std::int64_t time = 0; time < shape[2]; ++time) {
      double& sum = y.emplace_back();
      for (std::int64_t tap = 0; tap < taps; ++tap) {
        sum += weights[row % shape[1] * taps + tap] * line[time + tap * dilation];
      }
    }
    present.insert(present.end(), line.end() - history, line.end());
  }
  add_channel_bias(call, "biasT", shape, y);
  if (string_attribute(call, "activation").value_or("none") != "none") {
    for (double& value : y) value *= logistic_of(value);
  }
  return {{"outputT", from_reals(x.dtype(), shape, y)},
          {"presentStateT", from_reals(x.dtype(), state_shape, present)}};
}

}  // namespace

Family conv_family() {
  return {{"ai.onnx.CausalConvWithState", causal_conv_with_state},
          {"ai.onnx.Col2Im", col2im},
          {"ai.onnx.Conv", fused_conv},
          {"ai.onnx.ConvTranspose", conv_transpose},
          {"ai.onnx.DeformConv", deform_conv},
          {"com.microsoft.FusedConv", fused_conv}};
}

}  // namespace wgk::reference
