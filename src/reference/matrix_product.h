#pragma once

#include <cstdint>
#include <span>

namespace wgk::reference {

/// Element (row, column) is `data[row * row_stride + column * column_stride]`.
struct MatrixView {
  const double* data;
  std::int64_t row_stride;
  std::int64_t column_stride;
};

struct ProductSize {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
};

struct MatrixProduct {
  MatrixView a;  ///< `rows` by `depth`.
  MatrixView b;  ///< `depth` by `columns`.
  double* sums;  ///< `rows` by `columns`, dense and row-major. No two products may share them.
};

/// Adds `a * b` to each product's `sums`, on all cores if there is enough to do.
void add_products(const ProductSize& size, std::span<const MatrixProduct> products);

inline void add_product(const ProductSize& size, const MatrixProduct& product) {
  add_products(size, {&product, 1});
}

}  // namespace wgk::reference
