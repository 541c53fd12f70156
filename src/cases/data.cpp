#include "cases/data.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "core/dtype.h"
#include "core/elements.h"
#include "core/parallel.h"
#include "core/shape.h"

namespace wgk::cases {
namespace {

/// SplitMix64's output function.
constexpr std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// Any position of a seed's sequence, so that threads can share the work.
constexpr std::uint64_t random_bits(std::uint64_t seed, std::uint64_t position) {
  return mix(mix(seed) + (position + 1) * 0x9e3779b97f4a7c15);
}

/// 64 coin tosses, smoothed by two uniform numbers. Its distribution function is within 0.001 of
/// the normal one, and it needs no logarithm, whose last bit differs between platforms.
double standard_normal(std::uint64_t seed, std::uint64_t index) {
  constexpr double inverse_deviation = 0.24870800168690346;  // 1 / sqrt(64 / 4 + 2 / 12)
  const std::int64_t heads = std::popcount(random_bits(seed, 2 * index));
  const std::uint64_t pair = random_bits(seed, 2 * index + 1);
  const auto smoothing = static_cast<std::int64_t>((pair >> 32) + (pair & 0xFFFFFFFF));
  return (static_cast<double>(heads - 33) + static_cast<double>(smoothing) * 0x1p-32) *
         inverse_deviation;
}

double element(const Linspace& data, std::size_t index, std::size_t count) {
  if (count == 1) return data.start;
  return data.start +
         (data.end - data.start) * static_cast<double>(index) / static_cast<double>(count - 1);
}

double element(const Waves& data, std::size_t index, std::size_t /*count*/) {
  const auto i = static_cast<double>(index);
  return data.offset + data.scale * (std::sin(i * data.sin_step) + std::cos(i * data.cos_step)) / 2;
}

double element(const Normal& data, std::size_t index, std::size_t /*count*/) {
  return data.offset + data.scale * standard_normal(data.seed, index);
}

double element(const Uniform& data, std::size_t index, std::size_t /*count*/) {
  const double unit = static_cast<double>(random_bits(data.seed, index) >> 11) * 0x1p-53;
  return data.offset + data.scale * (data.is_signed ? 2 * unit - 1 : unit);
}

double element(const RandomInteger& data, std::size_t index, std::size_t /*count*/) {
  const auto range = static_cast<std::uint64_t>(data.max - data.min);
  return static_cast<double>(data.min +
                             static_cast<std::int64_t>(random_bits(data.seed, index) % range));
}

double element(const LinearMod& data, std::size_t index, std::size_t /*count*/) {
  return std::fmod(static_cast<double>(index) * static_cast<double>(data.step),
                   static_cast<double>(data.mod));
}

template <typename Formula>
void fill(HostTensor& tensor, const Formula& data) {
  constexpr bool is_real = std::is_same_v<Formula, Normal> || std::is_same_v<Formula, Uniform>;
  const bool clamps = is_real && !is_floating(tensor.dtype());
  const RandomInteger range = any_integer(tensor.dtype());
  const auto clamped = [&](double value) {
    return std::clamp(value, static_cast<double>(range.min), static_cast<double>(range.max - 1));
  };
  constexpr std::size_t block_size = 4096;
  constexpr std::size_t task_size = 64 * block_size;
  const std::size_t count = tensor.element_count();
  parallel_for(ceil_div(count, task_size), [&](std::size_t task) {
    std::array<double, block_size> block;
    const std::size_t end = std::min(count, (task + 1) * task_size);
    for (std::size_t first = task * task_size; first < end; first += block_size) {
      const auto values = std::span(block).first(std::min(block_size, end - first));
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = element(data, first + i, count);
      if (clamps) std::ranges::transform(values, values.begin(), clamped);
      write_elements(tensor, first, values);
    }
  });
}

void fill(HostTensor& tensor, const Cycle& data) {
  const auto bytes = tensor.bytes();
  std::size_t done = std::min(bytes.size(), data.values.bytes().size());
  if (done == 0) return;
  std::memcpy(bytes.data(), data.values.bytes().data(), done);
  for (; done < bytes.size(); done *= 2) {
    std::memcpy(bytes.data() + done, bytes.data(), std::min(done, bytes.size() - done));
  }
}

}  // namespace

RandomInteger any_integer(DType dtype, std::uint64_t seed) {
  if (dtype == DType::boolean) return {seed, 0, 2};
  const std::int64_t count = std::int64_t{1}
                             << std::min<std::size_t>(8 * host_element_bytes(dtype), 54);
  const bool is_unsigned = dtype == DType::uint8 || dtype == DType::uint32;
  return is_unsigned ? RandomInteger{seed, 0, count} : RandomInteger{seed, -count / 2, count / 2};
}

HostTensor generate(const Data& data, DType dtype, const Shape& shape) {
  HostTensor tensor(dtype, shape);
  std::visit([&](const auto& recipe) { fill(tensor, recipe); }, data);
  return tensor;
}

HostTensor random_tensor(DType dtype, const Shape& shape, std::uint64_t seed) {
  if (is_floating(dtype)) return generate(Normal{.seed = seed}, dtype, shape);
  return generate(RandomInteger{.seed = seed, .max = dtype == DType::boolean ? 2 : 100}, dtype,
                  shape);
}

}  // namespace wgk::cases
