#include <algorithm>
#include <cmath>
#include <limits>

#include "core/shape.h"
#include "reference/conversion.h"
#include "reference/families.h"
#include "reference/lattice.h"

namespace wgk::reference {
namespace {

using SampleTaps = std::vector<std::pair<std::int64_t, double>>;

struct GridMethod {
  std::string mode;
  std::string padding;
  bool align_corners = false;
};

/// Mirrors `at` into [low, high].
double mirror_into(double at, double low, double high) {
  return high == low ? low : low + std::abs(std::remainder(at - low, 2 * (high - low)));
}

/// The elements of one axis that a coordinate draws on, and their weights.
SampleTaps grid_taps(double unit, std::int64_t size, const GridMethod& method) {
  const auto last = static_cast<double>(size - 1);
  const double margin = method.align_corners ? 0 : 0.5;
  double at = std::lerp(-margin, last + margin, (unit + 1) / 2);
  at = std::isnan(at) ? -0x1p29 : std::clamp(at, -0x1p29, 0x1p29);
  if (std::isinf(unit)) at = std::copysign(0x1p29, unit);
  if (method.mode == "nearest") at = std::nearbyint(at);
  if (method.padding == "border" && !(std::abs(unit) <= 1)) at = std::clamp(at, 0.0, last);
  if (method.padding == "reflection") at = mirror_into(at, -margin, last + margin);

  SampleTaps taps;
  for (int offset = -1; offset <= 2; ++offset) {
    double index = std::floor(at) + offset;
    const double distance = std::abs(index - at);
    const double weight =
        method.mode == "cubic" ? lattice::keys_cubic(distance, -0.75) : std::max(1 - distance, 0.0);
    if (method.padding == "border") index = std::clamp(index, 0.0, last);
    if (method.padding == "reflection") index = mirror_into(index, -margin, last + margin);
    if (weight != 0 && index >= 0 && index <= last) taps.emplace_back(std::llround(index), weight);
  }
  return taps;
}

/// Every pair of a tap from the axes so far and one from the next axis, which has `size` elements.
SampleTaps cross_taps(const SampleTaps& outer, const SampleTaps& next, std::int64_t size) {
  SampleTaps taps;
  for (const auto& [index, weight] : outer) {
    for (const auto& [own, share] : next) taps.emplace_back(index * size + own, weight * share);
  }
  return taps;
}

Tensors sample_grid(const Call& call) {
  const HostTensor& x = floating_input(call, "x", 3);
  const HostTensor& grid = floating_input(call, "grid", 3);
  const Shape sizes(x.shape().begin() + 2, x.shape().end());
  const std::int64_t axes = std::ssize(sizes);
  const std::int64_t plane_length = element_count(sizes);
  if (grid.shape().size() != x.shape().size() || grid.shape()[0] != x.shape()[0] ||
      grid.shape().back() != axes || plane_length == 0) {
    fail("a grid of shape {} cannot sample {}", format_shape(grid.shape()),
         format_shape(x.shape()));
  }
  const GridMethod method{string_attribute(call, "mode").value_or("linear"),
                          string_attribute(call, "padding_mode").value_or("zeros"),
                          integer_attribute(call, "align_corners") == 1};
  const lattice::Reals values = real_elements(x);
  const lattice::Reals units = real_elements(grid);
  const std::int64_t channels = x.shape()[1];
  Shape shape(grid.shape().begin() + 1, grid.shape().end() - 1);
  const std::int64_t points = element_count(shape);
  shape.insert(shape.begin(), {x.shape()[0], channels});

  lattice::Reals y(element_count(shape));
  for (std::int64_t point = 0; point < shape[0] * points; ++point) {
    SampleTaps taps{{0, 1}};
    for (std::int64_t axis = 0; axis < axes; ++axis) {
      const double unit = units[(point + 1) * axes - 1 - axis];
      taps = cross_taps(taps, grid_taps(unit, sizes[axis], method), sizes[axis]);
    }
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      const std::int64_t plane = point / points * channels + channel;
      for (const auto& [index, weight] : taps) {
        y[plane * points + point % points] += weight * values[plane * plane_length + index];
      }
    }
  }
  return {{"y", from_reals(x.dtype(), shape, y)}};
}

Shape affine_grid_shape(const Call& call, std::int64_t axes) {
  if (std::optional<Integers> size = integers_attribute(call, "size"); size && size->size() > 2) {
    size->erase(size->begin() + 1);
    size->push_back(axes);
    return *size;
  }
  const auto asked = call.output_shapes.find("grid");
  if (asked == call.output_shapes.end()) fail("attribute size is missing");
  return asked->second;
}

Tensors map_affine_grid(const Call& call) {
  const HostTensor& theta = floating_input(call, "theta", 3);
  const std::int64_t axes = theta.shape()[1];
  const Shape shape = affine_grid_shape(call, axes);
  if (std::ssize(shape) != axes + 2 || theta.shape() != Shape{shape[0], shape.back(), axes + 1}) {
    fail("theta of shape {} cannot give {}", format_shape(theta.shape()), format_shape(shape));
  }
  const bool align_corners = integer_attribute(call, "align_corners") == 1;
  const lattice::Reals maps = real_elements(theta);

  lattice::Reals grid(element_count(shape));
  Integers at(shape.size());
  for (double& value : grid) {
    const double* const row = &maps[(at[0] * axes + at.back()) * (axes + 1)];
    value = row[axes];
    for (std::int64_t i = 0; i < axes; ++i) {
      const auto size = static_cast<double>(shape[axes - i]);
      const auto index = static_cast<double>(at[axes - i]);
      const double progress = align_corners && size > 1 ? index / (size - 1) : (index + 0.5) / size;
      value += row[i] * (2 * progress - 1);
    }
    lattice::advance(at, shape);
  }
  return {{"grid", from_reals(theta.dtype(), shape, grid)}};
}

/// For each bin along one side of a region, the taps of each sample. One outside has none.
std::vector<std::vector<SampleTaps>> region_side(const Call& call, double low, double high,
                                                 std::int64_t bins, std::int64_t size) {
  const double scale = lattice::real(call.attrs, "spatial_scale", 1);
  const bool legacy =
      string_attribute(call, "coordinate_transformation_mode") == "output_half_pixel";
  const double start = low * scale - (legacy ? 0 : 0.5);
  const double extent = legacy ? std::max((high - low) * scale, 1.0) : (high - low) * scale;
  const double bin_size = extent / static_cast<double>(bins);
  const double ratio = lattice::real(call.attrs, "sampling_ratio", 0);
  const double count = ratio > 0 ? ratio : std::ceil(bin_size);
  if (!(count < 1e5)) fail("a region is too large for the reference");

  const auto last = static_cast<double>(size - 1);
  std::vector<std::vector<SampleTaps>> side(bins);
  for (std::int64_t bin = 0; bin < bins; ++bin) {
    for (int i = 0; i < count; ++i) {
      SampleTaps& taps = side[bin].emplace_back();
      const double at = start + (static_cast<double>(bin) + (i + 0.5) / count) * bin_size;
      if (std::isnan(at) || at < -1 || at > last + 1) continue;
      double whole = 0;
      const double fraction = std::modf(std::clamp(at, 0.0, last), &whole);
      const std::int64_t index = std::llround(whole);
      taps = {{index, 1 - fraction}, {std::min(index + 1, size - 1), fraction}};
    }
  }
  return side;
}

/// As in ONNX, the maximum is over the weighted corners of the samples, not over their sums.
double pool_region_bin(const std::vector<SampleTaps>& samples, const double* plane, bool maximum) {
  if (samples.empty()) return 0;
  double sum = 0;
  double largest = -std::numeric_limits<double>::infinity();
  for (const SampleTaps& taps : samples) {
    if (taps.empty()) largest = std::max(largest, 0.0);
    for (const auto& [index, weight] : taps) {
      const double term = weight * plane[index];
      if (std::isnan(term)) return term;
      sum += term;
      largest = std::max(largest, term);
    }
  }
  return maximum ? largest : sum / static_cast<double>(samples.size());
}

Tensors align_regions(const Call& call) {
  const HostTensor& x = floating_input(call, "x", 4);
  const lattice::Reals rois = real_elements(floating_input(call, "rois", 2));
  const Integers images = to_integers(input(call, "batch_indices", 1));
  const std::int64_t height = x.shape()[2];
  const std::int64_t width = x.shape()[3];
  if (rois.size() != 4 * images.size() || height * width == 0) {
    fail("each region needs four coordinates and an image that is not empty");
  }
  const Shape shape{std::ssize(images), x.shape()[1],
                    integer_attribute(call, "output_height").value_or(1),
                    integer_attribute(call, "output_width").value_or(1)};
  const bool maximum = string_attribute(call, "mode") == "max";
  const lattice::Reals values = real_elements(x);
  const std::int64_t bins = shape[2] * shape[3];

  lattice::Reals y(element_count(shape));
  for (std::int64_t region = 0; region < shape[0]; ++region) {
    if (images[region] < 0 || images[region] >= x.shape()[0]) continue;
    const double* const roi = &rois[4 * region];
    const auto rows = region_side(call, roi[1], roi[3], shape[2], height);
    const auto columns = region_side(call, roi[0], roi[2], shape[3], width);
    for (std::int64_t bin = 0; bin < bins; ++bin) {
      std::vector<SampleTaps> samples;
      for (const SampleTaps& row : rows[bin / shape[3]]) {
        for (const SampleTaps& column : columns[bin % shape[3]]) {
          samples.push_back(cross_taps(row, column, width));
        }
      }
      for (std::int64_t channel = 0; channel < shape[1]; ++channel) {
        const double* plane = &values[(images[region] * shape[1] + channel) * height * width];
        y[(region * shape[1] + channel) * bins + bin] = pool_region_bin(samples, plane, maximum);
      }
    }
  }
  return {{"y", from_reals(x.dtype(), shape, y)}};
}

}  // namespace

Family sampling_family() {
  return {{"ai.onnx.AffineGrid", map_affine_grid},
          {"ai.onnx.GridSample", sample_grid},
          {"ai.onnx.RoiAlign", align_regions}};
}

}  // namespace wgk::reference
