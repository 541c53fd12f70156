#include <cmath>
#include <complex>
#include <numeric>

#include "core/elements.h"
#include "core/fail.h"
#include "reference/call.h"
#include "reference/families.h"

namespace wgk::reference {
namespace {

/// Each token's row of the caches.
Integers rotary_rows(const Call& call, std::int64_t batch, std::int64_t sequence) {
  Integers rows(batch * sequence);
  std::iota(rows.begin(), rows.end(), 0);
  const HostTensor* ids = optional_input(call, "positionIds");
  if (ids == nullptr) return rows;
  if (ids->shape().size() == 2) return to_integers(*ids);
  const std::int64_t first = to_integers(*ids).at(0);
  for (std::int64_t& row : rows) row = first + row % sequence;
  return rows;
}

Tensors rotary_embedding(const Call& call) {
  const auto values_of = [](const HostTensor& tensor) {
    std::vector<double> values(tensor.element_count());
    read_elements(tensor, 0, values);
    return values;
  };
  const HostTensor& x = floating_input(call, "x", 3);
  HostTensor y(x.dtype(), x.shape());
  if (x.element_count() == 0) return {{"y", y}};

  const Shape& shape = x.shape();
  const std::vector<double> cosines = values_of(floating_input(call, "cos", 2));
  const std::vector<double> sines = values_of(floating_input(call, "sin", 2));
  const std::int64_t cache_width = input(call, "cos").shape().back();
  const std::int64_t given_heads = integer_attribute(call, "num_heads").value_or(0);
  std::int64_t head_size = shape.back();
  if (shape.size() == 3) head_size = given_heads > 0 ? shape[2] / given_heads : 2 * cache_width;
  const std::int64_t rotated = integer_attribute(call, "rotary_embedding_dim").value_or(0);
  const std::int64_t pairs = (rotated > 0 ? rotated : head_size) / 2;
  if (pairs < 1 || pairs != cache_width || 2 * pairs > head_size) {
    fail("{} pairs do not fit the heads and the caches", pairs);
  }
  const bool interleaved = integer_attribute(call, "interleaved") == 1;
  const std::int64_t sequence = shape[shape.size() - 2];
  const Integers rows = rotary_rows(call, shape[0], sequence);

  std::vector<double> values = values_of(x);
  const std::int64_t sample_size = std::ssize(values) / shape[0];
  for (std::int64_t head = 0; head < std::ssize(values); head += head_size) {
    const std::int64_t row =
        rows.at(head / sample_size * sequence + head / shape.back() % sequence);
    const bool inside = row >= 0 && row < std::ssize(cosines) / cache_width;
    for (std::int64_t pair = 0; pair < pairs; ++pair) {
      double& real = values.at(head + (interleaved ? 2 * pair : pair));
      double& imaginary = values.at(head + (interleaved ? 2 * pair + 1 : pair + pairs));
      std::complex<double> turned(std::nan(""), std::nan(""));
      if (inside) {
        const std::int64_t angle = row * cache_width + pair;
        turned = std::complex(real, imaginary) * std::complex(cosines[angle], sines.at(angle));
      }
      real = turned.real();
      imaginary = turned.imag();
    }
  }
  write_elements(y, 0, values);
  return {{"y", y}};
}

}  // namespace

Family rotary_family() {
  return {{"ai.onnx.RotaryEmbedding", rotary_embedding},
          {"com.microsoft.RotaryEmbedding", rotary_embedding}};
}

}  // namespace wgk::reference
