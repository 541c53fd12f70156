#include <algorithm>
#include <span>

#include "core/elements.h"
#include "core/fail.h"
#include "core/parallel.h"
#include "core/shape.h"
#include "reference/call.h"
#include "reference/conversion.h"
#include "reference/families.h"
#include "reference/matrix_product.h"
#include "reference/positions.h"

namespace wgk::reference {
namespace {

/// Lines of codes, each cut into blocks that have a scale and a zero point.
class QuantizedLines {
 public:
  QuantizedLines(const Call& call, const HostTensor& codes, std::int64_t count,
                 std::int64_t block_size)
      : codes_(codes.elements<std::uint8_t>()),
        bits_(integer_attribute(call, "bits").value_or(4)),
        block_size_(block_size),
        scales_(real_elements(floating_input(call, "scalesT"))) {
    if (bits_ != 2 && bits_ != 4 && bits_ != 8) fail("attribute bits: expected 2, 4 or 8");
    if (block_size < 1) fail("attribute block_size: expected at least 1");
    length_ = count == 0 ? 0 : std::ssize(codes_) / count * codes_per_byte();
    blocks_ = ceil_div(length_, block_size);
    if (std::ssize(scales_) != count * blocks_) fail("scalesT: expected one for each block");
    read_zero_points(optional_input(call, "zeroPointsT"), count);
  }

  [[nodiscard]] std::int64_t codes_per_byte() const { return 8 / bits_; }
  [[nodiscard]] std::int64_t length() const { return length_; }

  /// `block_of` names each element's block. If it is empty, the blocks follow each other.
  void dequantize(std::int64_t line, std::span<double> values, const Integers& block_of) const {
    for (std::int64_t k = 0; k < std::ssize(values); ++k) {
      const std::int64_t block =
          line * blocks_ + (block_of.empty()
                                ? k / block_size_
                                : std::clamp<std::int64_t>(block_of.at(k), 0, blocks_ - 1));
      values[k] = (code_at(codes_, line * length_ + k) - zeros_[block]) * scales_[block];
    }
  }

 private:
  [[nodiscard]] int code_at(std::span<const std::uint8_t> bytes, std::int64_t index) const {
    return bytes[index * bits_ / 8] >> (index * bits_ % 8) & ((1 << bits_) - 1);
  }

  void read_zero_points(const HostTensor* given, std::int64_t count) {
    zeros_.assign(scales_.size(), 1 << (bits_ - 1));
    if (given == nullptr) return;
    const bool packed = given->dtype() == DType::uint8;
    const std::int64_t line_size = packed ? ceil_div(blocks_, codes_per_byte()) : blocks_;
    if (element_count(given->shape()) != count * line_size)
      fail("zeroPointsT: expected one for each block");
    if (!packed) {
      zeros_ = real_elements(*given);
      return;
    }
    for (std::int64_t index = 0; index < std::ssize(zeros_); ++index) {
      zeros_[index] = code_at(given->elements<std::uint8_t>(),
                              index / blocks_ * line_size * codes_per_byte() + index % blocks_);
    }
  }

  std::span<const std::uint8_t> codes_;
  std::int64_t bits_;
  std::int64_t block_size_;
  std::int64_t length_ = 0;
  std::int64_t blocks_ = 0;
  std::vector<double> scales_;
  std::vector<double> zeros_;
};

/// [columns, rows]. Only a band of the weights is dequantized at a time.
std::vector<double> transposed_sums(const std::vector<double>& a, const QuantizedLines& weights,
                                    const Integers& block_of, const ProductSize& size) {
  constexpr std::int64_t band_columns = 2048;
  const auto [rows, columns, depth] = size;
  std::vector<double> sums(rows * columns);
  if (sums.empty() || depth == 0) return sums;
  std::vector<double> band(std::min(band_columns, columns) * depth);
  for (std::int64_t first = 0; first < columns; first += band_columns) {
    const std::int64_t count = std::min(band_columns, columns - first);
    parallel_for(count, [&](std::size_t index) {
      const auto column = static_cast<std::int64_t>(index);
      weights.dequantize(first + column, std::span(band).subspan(column * depth, depth), block_of);
    });
    add_product({count, rows, depth},
                {{band.data(), depth, 1}, {a.data(), 1, depth}, &sums[first * rows]});
  }
  return sums;
}

/// Exact at every accuracy_level, which only permits a kernel to be less so.
Tensors matmul_n_bits(const Call& call) {
  const HostTensor& a = floating_input(call, "aT", 1);
  const HostTensor& b = input(call, "bT", 3);
  const std::int64_t columns = b.shape()[0];
  const std::int64_t depth = a.shape().back();
  const QuantizedLines weights(call, b, columns, integer_attribute(call, "block_size").value_or(0));
  if (integer_attribute(call, "N") != columns || integer_attribute(call, "K") != depth ||
      (columns > 0 && depth > weights.length())) {
    fail("attributes K and N do not fit aT and bT");
  }
  Shape shape(a.shape().begin(), a.shape().end() - 1);
  const std::int64_t rows = element_count(shape);
  shape.push_back(columns);

  const HostTensor* groups = optional_input(call, "gIdxT");
  const std::vector<double> sums = transposed_sums(
      real_elements(a), weights, groups == nullptr ? Integers{} : to_integers(*groups),
      {rows, columns, depth});
  const HostTensor* bias = optional_input(call, "biasT");
  const auto biases = bias == nullptr ? std::vector<double>(columns) : real_elements(*bias);
  std::vector<double> y(sums.size());
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column)
      y[row * columns + column] = sums[column * rows + row] + biases.at(column);
  }
  return {{"yT", from_reals(a.dtype(), shape, y)}};
}

Tensors gather_block_quantized(const Call& call) {
  const HostTensor& data = input(call, "dataT", 2);
  const HostTensor& indices = input(call, "indicesT");
  const Shape& sizes = data.shape();
  if (resolve_axis(integer_attribute(call, "gather_axis").value_or(0), sizes.size()) != 0 ||
      resolve_axis(integer_attribute(call, "quantize_axis").value_or(1), sizes.size()) !=
          sizes.size() - 1) {
    fail("uint8 data is gathered along its first axis and quantized along its last");
  }
  const std::int64_t lines_per_row = element_count({sizes.begin() + 1, sizes.end() - 1});
  const QuantizedLines lines(call, data, sizes[0] * lines_per_row,
                             integer_attribute(call, "block_size").value_or(128));
  Shape shape = indices.shape();
  shape.insert(shape.end(), sizes.begin() + 1, sizes.end());
  const std::int64_t length = shape.back() *= lines.codes_per_byte();

  std::vector<double> output(element_count(shape));
  std::span<double> rest = output;
  for (const std::int64_t index : to_integers(indices)) {
    const std::int64_t row = counted_from_start(index, sizes[0]);
    for (std::int64_t line = 0; line < lines_per_row; ++line, rest = rest.subspan(length)) {
      if (row >= 0 && row < sizes[0])
        lines.dequantize(row * lines_per_row + line, rest.first(length), {});
    }
  }
  return {{"outputT", from_reals(input(call, "scalesT").dtype(), shape, output)}};
}

}  // namespace

Family block_quantized_family() {
  return {{"com.microsoft.MatMulNBits", matmul_n_bits},
          {"com.microsoft.GatherBlockQuantized", gather_block_quantized}};
}

}  // namespace wgk::reference
