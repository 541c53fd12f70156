#include <algorithm>
#include <cmath>
#include <complex>
#include <map>
#include <numbers>

#include "core/dtype.h"
#include "core/shape.h"
#include "reference/conversion.h"
#include "reference/families.h"
#include "reference/lattice.h"

namespace wgk::reference {
namespace {

using Spectrum = std::vector<std::complex<double>>;

/// The `length` powers of the root of unity that a transform multiplies by.
Spectrum unit_roots(std::int64_t length, bool inverse) {
  if (length < 1 || length > (1 << 27)) fail("a length of {} is out of range", length);
  const double step = (inverse ? 2 : -2) * std::numbers::pi / static_cast<double>(length);
  Spectrum roots;
  for (std::int64_t i = 0; i < length; ++i) {
    roots.push_back(std::polar(1.0, step * static_cast<double>(i)));
  }
  return roots;
}

/// The transform of every `stride`-th point from `first` on, split by its least prime factor.
Spectrum fourier_sum(const Spectrum& points, const Spectrum& roots, std::size_t first = 0,
                     std::size_t stride = 1) {
  const std::size_t length = points.size() / stride;
  if (length == 1) return {points[first]};
  std::size_t factor = 2;
  while (length % factor != 0) ++factor;

  Spectrum sums(length);
  for (std::size_t i = 0; i < factor; ++i) {
    const Spectrum part = fourier_sum(points, roots, first + i * stride, stride * factor);
    for (std::size_t k = 0; k < length; ++k) {
      sums[k] += part[k % part.size()] * roots[i * k % length * stride];
    }
  }
  return sums;
}

Spectrum complex_points(const HostTensor& tensor) {
  const std::int64_t parts = tensor.shape().back();
  if (parts != 1 && parts != 2) fail("the last axis must have size 1 or 2, not {}", parts);
  const lattice::Reals values = real_elements(tensor);
  Spectrum points;
  for (std::size_t i = 0; i < values.size(); i += parts) {
    points.emplace_back(values[i], parts == 2 ? values[i + 1] : 0);
  }
  return points;
}

/// The single value of the input `name`, else the attribute.
std::optional<std::int64_t> signal_setting(const Call& call, std::string_view name) {
  const HostTensor* given = optional_input(call, name);
  if (given == nullptr) return integer_attribute(call, name);
  if (given->element_count() != 1) fail("input {} must be a single value", name);
  return to_integers(*given)[0];
}

Tensors transform_axis(const Call& call) {
  const HostTensor& signal = floating_input(call, "input", 2);
  Shape shape = signal.shape();
  const std::size_t axis = resolve_axis(signal_setting(call, "axis").value_or(-2), shape.size());
  if (axis + 1 == shape.size()) fail("axis cannot be the last");
  const bool inverse = integer_attribute(call, "inverse") == 1;
  const bool onesided = integer_attribute(call, "onesided") == 1;
  const bool to_real = inverse && onesided;
  const std::int64_t given = shape[axis];
  const std::int64_t length =
      signal_setting(call, "dft_length").value_or(to_real ? 2 * (given - 1) : given);
  const Spectrum roots = unit_roots(length, inverse);
  const Spectrum points = complex_points(signal);
  const std::int64_t bins = onesided && !inverse ? length / 2 + 1 : length;
  const std::int64_t parts = to_real ? 1 : 2;
  shape[axis] = bins;
  shape.back() = parts;
  std::int64_t inner = 1;
  for (std::size_t i = axis + 1; i + 1 < shape.size(); ++i) inner *= shape[i];

  lattice::Reals output(element_count(shape));
  for (std::int64_t line = 0; line < std::ssize(output) / (bins * parts); ++line) {
    Spectrum own(length);
    for (std::int64_t i = 0; i < std::min(given, to_real ? length / 2 + 1 : length); ++i) {
      own[i] = points[(line / inner * given + i) * inner + line % inner];
      if (to_real && i > 0) own[length - i] = std::conj(own[i]);
    }
    const Spectrum sums = fourier_sum(own, roots);
    for (std::int64_t k = 0; k < bins; ++k) {
      const std::complex<double> value = inverse ? sums[k] / static_cast<double>(length) : sums[k];
      const std::int64_t at = ((line / inner * bins + k) * inner + line % inner) * parts;
      output[at] = value.real();
      if (!to_real) output[at + 1] = value.imag();
    }
  }
  return {{"output", from_reals(signal.dtype(), shape, output)}};
}

Tensors transform_frames(const Call& call) {
  const HostTensor& signal = floating_input(call, "signal", 3);
  const HostTensor* window = optional_input(call, "window");
  const std::int64_t samples = signal.shape()[1];
  const auto setting = [&](std::string_view arg, std::string_view attribute, std::int64_t other) {
    const double fallback = lattice::real(call.attrs, attribute, static_cast<double>(other));
    return std::llround(lattice::real(call.args, arg, fallback));
  };
  const std::int64_t step = setting("frameStep", "frame_step", 0);
  const std::int64_t length = window != nullptr ? static_cast<std::int64_t>(window->element_count())
                                                : setting("frameLength", "frame_length", samples);
  if (step < 1 || length > samples) fail("frames need a positive step, and must fit the signal");
  const Spectrum roots = unit_roots(length, false);
  const Spectrum points = complex_points(signal);
  const lattice::Reals gains =
      window != nullptr ? real_elements(*window) : lattice::Reals(length, 1);
  const Shape shape{signal.shape()[0], (samples - length) / step + 1,
                    integer_attribute(call, "onesided") == 0 ? length : length / 2 + 1, 2};

  lattice::Reals output;
  Spectrum frame(length);
  for (std::int64_t row = 0; row < shape[0]; ++row) {
    for (std::int64_t start = 0; start + length <= samples; start += step) {
      for (std::int64_t i = 0; i < length; ++i) {
        frame[i] = points[row * samples + start + i] * gains[i];
      }
      const Spectrum sums = fourier_sum(frame, roots);
      for (std::int64_t k = 0; k < shape[2]; ++k) {
        output.insert(output.end(), {sums[k].real(), sums[k].imag()});
      }
    }
  }
  return {{"output", from_reals(signal.dtype(), shape, output)}};
}

Tensors cosine_window(const Call& call, double a0, double a1, double a2) {
  static const std::map<std::int64_t, DType> dtypes{
      {1, DType::float32}, {2, DType::uint8},    {3, DType::int8},   {5, DType::int16},
      {6, DType::int32},   {10, DType::float16}, {12, DType::uint32}};
  const auto dtype = dtypes.find(integer_attribute(call, "output_datatype").value_or(1));
  if (dtype == dtypes.end()) fail("attribute output_datatype is not a type that a window can have");
  const Shape shape{signal_setting(call, "size").value_or(-1)};
  const std::int64_t period = shape[0] - (integer_attribute(call, "periodic") == 0 ? 1 : 0);

  lattice::Reals y(element_count(shape));
  for (std::size_t i = 0; i < y.size(); ++i) {
    const double turns = period == 0 ? 0.5 : static_cast<double>(i) / static_cast<double>(period);
    const double angle = 2 * std::numbers::pi * turns;
    y[i] = a0 + a2 * std::cos(2 * angle) - a1 * std::cos(angle);
  }
  return {{"y", from_reals(dtype->second, shape, y)}};
}

Tensors blackman_window(const Call& call) {
  return cosine_window(call, 0.42, 0.5, 0.08);
}

Tensors hamming_window(const Call& call) {
  return cosine_window(call, lattice::real(call.attrs, "alpha", 25.0 / 46),
                       lattice::real(call.attrs, "beta", 21.0 / 46), 0);
}

Tensors hann_window(const Call& call) {
  return cosine_window(call, 0.5, 0.5, 0);
}

}  // namespace

Family signal_family() {
  return {{"ai.onnx.BlackmanWindow", blackman_window},
          {"ai.onnx.DFT", transform_axis},
          {"ai.onnx.HammingWindow", hamming_window},
          {"ai.onnx.HannWindow", hann_window},
          {"ai.onnx.STFT", transform_frames}};
}

}  // namespace wgk::reference
