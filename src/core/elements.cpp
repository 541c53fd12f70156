#include "core/elements.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

#include "core/dtype.h"
#include "core/fail.h"

namespace wgk {
namespace {

/// Calls `action` with the elements as a span of their own type.
template <typename Tensor, typename Action>
void visit_elements(Tensor& tensor, std::size_t first, std::size_t count, const Action& action) {
  if (first > tensor.element_count() || count > tensor.element_count() - first) {
    fail("{} elements from {} on lie outside a tensor of {}", count, first, tensor.element_count());
  }
  const auto as = [&]<typename T>(T /*unused*/) {
    action(tensor.template elements<T>().subspan(first, count));
  };
  switch (tensor.dtype()) {
    case DType::float32:
      return as(float{});
    case DType::float16:
      return as(Float16{});
    case DType::int32:
      return as(std::int32_t{});
    case DType::int16:
      return as(std::int16_t{});
    case DType::int8:
      return as(std::int8_t{});
    case DType::uint32:
      return as(std::uint32_t{});
    case DType::uint8:
      return as(std::uint8_t{});
    case DType::boolean:
      return as(bool{});
    case DType::int64:
      return as(std::int64_t{});
  }
}

template <typename Number, typename T>
void widen(std::span<const T> elements, std::span<Number> numbers) {
  std::ranges::transform(elements, numbers.begin(), [](T element) {
    if constexpr (std::is_same_v<T, Float16>) {
      return static_cast<Number>(to_float(element));
    } else {
      return static_cast<Number>(element);
    }
  });
}

template <typename T>
T narrow(double value) {
  if constexpr (std::is_same_v<T, Float16>) {
    return to_float16(value);
  } else if constexpr (std::is_same_v<T, float>) {
    return static_cast<float>(value);
  } else {
    constexpr auto lowest = static_cast<double>(std::numeric_limits<T>::min());
    constexpr auto past_highest = static_cast<double>(std::numeric_limits<T>::max()) + 1;
    const double whole = std::trunc(value);
    const bool fits = whole >= lowest && whole < past_highest;  // False for NaN.
    if (!fits) fail("{} is out of range for {}", value, dtype_of<T>());
    return static_cast<T>(whole);
  }
}

}  // namespace

float to_float(Float16 value) {
  const std::uint32_t sign = (value.bits & 0x8000U) << 16;
  const std::uint32_t magnitude = value.bits & 0x7FFFU;
  const std::uint32_t normal = (magnitude << 13) + ((127U - 15) << 23);
  const std::uint32_t not_finite = normal | 0x7F800000U;
  const auto subnormal = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  const std::uint32_t finite = magnitude < 0x0400 ? subnormal : normal;
  return std::bit_cast<float>(sign | (magnitude < 0x7C00 ? finite : not_finite));
}

Float16 to_float16(double value) {
  const auto sign = (std::bit_cast<std::uint64_t>(value) >> 48) & 0x8000;
  const auto with_sign = [sign](std::uint64_t bits) {
    return Float16{static_cast<std::uint16_t>(sign | bits)};
  };
  const double magnitude = std::abs(value);
  if (std::isnan(value)) return with_sign(0x7E00);
  if (magnitude >= 0x1p16) return with_sign(0x7C00);
  // Doubles near 2^28 are 2^-24 apart, as subnormals are, so this addition does the rounding.
  if (magnitude < 0x1p-14)
    return with_sign(std::bit_cast<std::uint64_t>(magnitude + 0x1p28) & 0x7FF);

  constexpr int dropped_bits = 52 - 10;
  const auto bits = std::bit_cast<std::uint64_t>(magnitude) - (std::uint64_t{1023 - 15} << 52);
  const std::uint64_t odd = (bits >> dropped_bits) & 1;
  return with_sign((bits + (std::uint64_t{1} << (dropped_bits - 1)) - 1 + odd) >> dropped_bits);
}

void read_elements(const HostTensor& tensor, std::size_t first, std::span<double> values) {
  visit_elements(tensor, first, values.size(), [&](auto elements) { widen(elements, values); });
}

void write_elements(HostTensor& tensor, std::size_t first, std::span<const double> values) {
  visit_elements(tensor, first, values.size(), [&]<typename T>(std::span<T> elements) {
    std::ranges::transform(values, elements.begin(), [](double value) { return narrow<T>(value); });
  });
}

std::vector<double> to_numbers(const HostTensor& tensor) {
  std::vector<double> numbers(tensor.element_count());
  read_elements(tensor, 0, numbers);
  return numbers;
}

std::vector<std::int64_t> to_integers(const HostTensor& tensor) {
  if (is_floating(tensor.dtype())) fail("expected integers, found a {} tensor", tensor.dtype());
  std::vector<std::int64_t> integers(tensor.element_count());
  visit_elements(tensor, 0, integers.size(),
                 [&](auto elements) { widen(elements, std::span(integers)); });
  return integers;
}

}  // namespace wgk
