#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "core/dtype.h"
#include "core/shape.h"
#include "reference/conversion.h"
#include "reference/families.h"
#include "reference/lattice.h"

namespace wgk::reference {
namespace {

struct ResizeAxis {
  std::size_t axis = 0;
  double size = 0;
  double resized = 0;
  double scale = 1;
  double roi_start = 0;
  double roi_end = 1;
};

struct ResizeMethod {
  std::string mode;
  std::string transform;
  std::string rounding;
  bool antialias = false;
  bool exclude_outside = false;
  double cubic_a = 0;
  double extrapolation = 0;
};

using ResizeTaps = std::vector<std::pair<std::int64_t, double>>;

void resize_by_scale(ResizeAxis& axis, double scale) {
  if (!(scale > 0) || scale * axis.size > 0x1p31) fail("a scale of {} is out of range", scale);
  const double product = axis.size * scale;
  const bool whole = std::abs(product - std::round(product)) <= product * 0x1p-24;
  axis.resized = whole ? std::round(product) : std::floor(product);
  axis.scale = whole ? axis.resized / axis.size : scale;
}

void keep_aspect_ratio(std::vector<ResizeAxis>& axes, const std::string& policy) {
  if (policy == "stretch" || axes.empty()) return;
  const auto [least, most] = std::ranges::minmax(axes, {}, &ResizeAxis::scale);
  const double scale = policy == "not_larger" ? least.scale : most.scale;
  for (ResizeAxis& axis : axes) {
    axis.scale = scale;
    axis.resized = std::round(scale * axis.size);
  }
}

std::vector<ResizeAxis> resize_axes(const Call& call, const Shape& shape, bool crop) {
  Integers listed(shape.size());
  std::iota(listed.begin(), listed.end(), 0);
  listed = integers_attribute(call, "axes").value_or(listed);
  const HostTensor* scales_input = optional_input(call, "scales");
  const lattice::Reals scales =
      scales_input != nullptr ? real_elements(*scales_input) : lattice::reals(call.attrs, "scales");
  const lattice::Reals sizes = lattice::reals(call.attrs, "sizes");
  const lattice::Reals roi = crop ? lattice::reals(call.attrs, "roi") : lattice::Reals{};
  const auto asked = call.output_shapes.find("y");
  const bool described = asked != call.output_shapes.end() && asked->second.size() == shape.size();

  std::vector<ResizeAxis> axes;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    ResizeAxis axis{resolve_axis(listed[i], shape.size())};
    axis.size = static_cast<double>(shape[axis.axis]);
    if (scales.size() == listed.size()) {
      resize_by_scale(axis, scales[i]);
    } else if (sizes.size() == listed.size() || described) {
      axis.resized = i < sizes.size() ? sizes[i] : static_cast<double>(asked->second[axis.axis]);
      axis.scale = axis.resized / axis.size;
    } else {
      fail("scales or sizes must list {} numbers", listed.size());
    }
    if (roi.size() == 2 * listed.size()) {
      axis.roi_start = roi[i];
      axis.roi_end = roi[listed.size() + i];
    }
    axes.push_back(axis);
  }
  if (!sizes.empty()) {
    keep_aspect_ratio(axes, string_attribute(call, "keep_aspect_ratio_policy").value_or("stretch"));
  }
  return axes;
}

double resize_source(const ResizeAxis& axis, const std::string& transform, double at) {
  const double centred = (at + 0.5) / axis.scale - 0.5;
  const double progress = axis.resized > 1 ? at / (axis.resized - 1) : 0.5;
  if (transform == "half_pixel") return centred;
  if (transform == "pytorch_half_pixel") return axis.resized > 1 ? centred : 0;
  if (transform == "tf_half_pixel_for_nn") return centred + 0.5;
  if (transform == "asymmetric") return at / axis.scale;
  if (transform == "align_corners") return axis.resized > 1 ? progress * (axis.size - 1) : 0;
  if (transform == "half_pixel_symmetric") {
    return centred + axis.size / 2 * (1 - axis.resized / (axis.scale * axis.size));
  }
  if (transform != "tf_crop_and_resize") fail("unknown coordinate transformation {}", transform);
  return std::lerp(axis.roi_start, axis.roi_end, progress) * (axis.size - 1);
}

double resize_rounded(double source, const std::string& rounding) {
  if (rounding == "floor") return std::floor(source);
  if (rounding == "ceil") return std::ceil(source);
  return rounding == "round_prefer_ceil" ? std::floor(source + 0.5) : std::ceil(source - 0.5);
}

/// Nothing for an output that a crop puts outside the input.
std::optional<ResizeTaps> resize_taps(const ResizeAxis& axis, const ResizeMethod& method,
                                      double at) {
  double source = resize_source(axis, method.transform, at);
  // Rounding in float64 must not decide a tie.
  if (const double half = std::round(2 * source) / 2; std::abs(source - half) < 0x1p-28) {
    source = half;
  }
  const double last = axis.size - 1;
  if (method.transform == "tf_crop_and_resize" && (source < 0 || source > last)) return {};
  const auto clamped = [&](double i) { return std::llround(std::clamp(i, 0.0, last)); };
  if (method.mode == "nearest") {
    return ResizeTaps{{clamped(resize_rounded(source, method.rounding)), 1}};
  }

  const double stretch = method.antialias ? std::max(1 / axis.scale, 1.0) : 1;
  const double radius = (method.mode == "cubic" ? 2 : 1) * stretch;
  ResizeTaps taps;
  double sum = 0;
  for (auto i = std::llround(std::ceil(source - radius)); static_cast<double>(i) < source + radius;
       ++i) {
    const auto position = static_cast<double>(i);
    if (method.exclude_outside && (position < 0 || position > last)) continue;
    const double distance = std::abs(position - source) / stretch;
    const double weight =
        method.mode == "cubic" ? lattice::keys_cubic(distance, method.cubic_a) : 1 - distance;
    if (weight != 0) taps.emplace_back(clamped(position), weight);
    sum += weight;
  }
  for (auto& tap : taps) tap.second /= sum;
  return taps;
}

/// Resizes one axis of `values`, and updates `shape`.
lattice::Reals resize_one_axis(const lattice::Reals& values, Shape& shape, const ResizeAxis& axis,
                               const ResizeMethod& method) {
  const std::int64_t size = std::exchange(shape[axis.axis], std::llround(axis.resized));
  const std::int64_t resized = shape[axis.axis];
  lattice::Reals result(element_count(shape));
  if (result.empty()) return result;
  if (size == 0) fail("an empty axis must stay empty");

  std::vector<std::optional<ResizeTaps>> taps;
  taps.reserve(resized);
  for (std::int64_t i = 0; i < resized; ++i) {
    taps.push_back(resize_taps(axis, method, static_cast<double>(i)));
  }
  std::int64_t inner = 1;
  for (std::size_t i = axis.axis + 1; i < shape.size(); ++i) inner *= shape[i];
  for (std::int64_t line = 0; line < std::ssize(result) / inner; ++line) {
    const std::optional<ResizeTaps>& own = taps[line % resized];
    double* const destination = &result[line * inner];
    if (!own) {
      std::fill_n(destination, inner, method.extrapolation);
      continue;
    }
    for (const auto& [index, weight] : *own) {
      const double* const source = &values[(line / resized * size + index) * inner];
      for (std::int64_t i = 0; i < inner; ++i) destination[i] += weight * source[i];
    }
  }
  return result;
}

Tensors resize_with(const Call& call, const std::string& transform, const std::string& rounding) {
  const HostTensor& x = input(call, "x", 1);
  const ResizeMethod method{
      .mode = string_attribute(call, "mode").value_or("nearest"),
      .transform = string_attribute(call, "coordinate_transformation_mode").value_or(transform),
      .rounding = string_attribute(call, "nearest_mode").value_or(rounding),
      .antialias = integer_attribute(call, "antialias") == 1,
      .exclude_outside = integer_attribute(call, "exclude_outside") == 1,
      .cubic_a = lattice::real(call.attrs, "cubic_coeff_a", -0.75),
      .extrapolation = lattice::real(call.attrs, "extrapolation_value", 0)};

  Shape shape = x.shape();
  lattice::Reals values = real_elements(x);
  for (const ResizeAxis& axis :
       resize_axes(call, shape, method.transform == "tf_crop_and_resize")) {
    values = resize_one_axis(values, shape, axis, method);
  }
  if (x.dtype() == DType::int8 || x.dtype() == DType::uint8) {
    const double lowest = x.dtype() == DType::int8 ? -128 : 0;
    for (double& value : values) value = std::clamp(std::nearbyint(value), lowest, lowest + 255);
  }
  return {{"y", from_reals(x.dtype(), shape, values)}};
}

Tensors resize_tensor(const Call& call) {
  return resize_with(call, "half_pixel", "round_prefer_floor");
}

Tensors upsample_tensor(const Call& call) {
  return resize_with(call, "asymmetric", "floor");
}

}  // namespace

Family resize_family() {
  return {{"ai.onnx.Resize", resize_tensor}, {"ai.onnx.Upsample", upsample_tensor}};
}

}  // namespace wgk::reference
