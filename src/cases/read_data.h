#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "cases/data.h"
#include "cases/field.h"

namespace wgk::cases {

/// Thrown for what a later format may give a meaning to. It skips its case and no other.
struct Unknown : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Throws Unknown unless `name`, a `what` found at `field`, is among `known`.
void require_known(const Field& field, const char* what, const std::string& name,
                   const std::vector<std::string>& known);
void require_known_keys(const Field& field, const std::vector<std::string>& known);

/// What is needed to read a tensor's data.
struct DataContext {
  DType dtype;
  std::int64_t element_count;
  std::uint64_t default_seed;
  const Field& fixtures;
};

/// The recipe that a tensor's `data` or `dist` keys give, if they give one.
[[nodiscard]] std::optional<Data> read_data(const Field& tensor, const DataContext& context);

/// For an input that has none: normal floats, or zeros.
[[nodiscard]] Data default_data(DType dtype, std::uint64_t seed);

}  // namespace wgk::cases
