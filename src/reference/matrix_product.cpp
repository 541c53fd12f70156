#include "reference/matrix_product.h"

#include <algorithm>
#include <array>
#include <vector>

#include "core/parallel.h"

namespace wgk::reference {
namespace {

// A square of sums fits the registers, and a block of each operand the second-level cache.
constexpr std::int64_t square_side = 4;
constexpr std::int64_t block_side = 128;

using SquareOfSums = std::array<std::array<double, square_side>, square_side>;

/// Copies a block so that `square_side` rows lie together at each step of the depth.
void pack_block(const MatrixView& block, std::int64_t rows, std::int64_t depth,
                std::vector<double>& packed) {
  packed.assign((rows + square_side - 1) / square_side * square_side * depth, 0);
  for (std::int64_t first = 0; first < rows; first += square_side) {
    const std::int64_t count = std::min(square_side, rows - first);
    for (std::int64_t k = 0; k < depth; ++k) {
      for (std::int64_t i = 0; i < count; ++i) {
        packed[first * depth + k * square_side + i] =
            block.data[(first + i) * block.row_stride + k * block.column_stride];
      }
    }
  }
}

SquareOfSums multiply_packed(const double* a, const double* b, std::int64_t depth) {
  SquareOfSums sums{};
  for (std::int64_t k = 0; k < depth; ++k, a += square_side, b += square_side) {
    for (std::int64_t i = 0; i < square_side; ++i) {
      for (std::int64_t j = 0; j < square_side; ++j) sums[i][j] += a[i] * b[j];
    }
  }
  return sums;
}

void add_block(const ProductSize& size, const MatrixProduct& product, std::int64_t top,
               std::int64_t left) {
  const auto& [a, b, sums] = product;
  const std::int64_t rows = std::min(block_side, size.rows - top);
  const std::int64_t columns = std::min(block_side, size.columns - left);
  std::vector<double> packed_a;
  std::vector<double> packed_b;
  for (std::int64_t k = 0; k < size.depth; k += block_side) {
    const std::int64_t depth = std::min(block_side, size.depth - k);
    pack_block({a.data + top * a.row_stride + k * a.column_stride, a.row_stride, a.column_stride},
               rows, depth, packed_a);
    pack_block({b.data + left * b.column_stride + k * b.row_stride, b.column_stride, b.row_stride},
               columns, depth, packed_b);
    for (std::int64_t row = 0; row < rows; row += square_side) {
      for (std::int64_t column = 0; column < columns; column += square_side) {
        const SquareOfSums square =
            multiply_packed(&packed_a[row * depth], &packed_b[column * depth], depth);
        for (std::int64_t i = 0; i < std::min(square_side, rows - row); ++i) {
          double* line = sums + (top + row + i) * size.columns + left + column;
          for (std::int64_t j = 0; j < std::min(square_side, columns - column); ++j)
            line[j] += square[i][j];
        }
      }
    }
  }
}

}  // namespace

void add_products(const ProductSize& size, std::span<const MatrixProduct> products) {
  const std::int64_t down = (size.rows + block_side - 1) / block_side;
  const std::int64_t across = (size.columns + block_side - 1) / block_side;
  const std::int64_t blocks = std::ssize(products) * down * across;
  const auto add = [&](std::size_t index) {
    const auto block = static_cast<std::int64_t>(index);
    add_block(size, products[block / (down * across)], block / across % down * block_side,
              block % across * block_side);
  };
  // Starting threads takes about as long as this many multiplications.
  constexpr std::int64_t least_for_threads = 1 << 21;
  if (std::ssize(products) * size.rows * size.columns * size.depth >= least_for_threads) {
    parallel_for(blocks, add);
  } else {
    for (std::int64_t block = 0; block < blocks; ++block) add(block);
  }
}

}  // namespace wgk::reference
