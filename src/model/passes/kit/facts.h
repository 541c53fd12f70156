#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "model/passes/kit/size.h"
#include "wgk/host_tensor.h"

namespace wgk::model::passes {

/// What a tensor's elements depend on. Only `data` costs anything in a run: the others are
/// computed once for the model, or once for each set of input shapes.
enum class Origin { constants, shapes, data };

/// What is true of a tensor in every run that succeeds.
struct Facts {
  /// Longer lists are not sizes.
  static constexpr std::size_t max_values = 32;

  std::optional<DType> dtype;
  std::optional<Sizes> shape;
  /// The elements of a short list or a scalar of int64, int32 or bool. Some may be unknown.
  std::optional<Sizes> values;
  Origin origin = Origin::data;

  [[nodiscard]] std::optional<std::size_t> rank() const {
    return shape ? std::optional(shape->size()) : std::nullopt;
  }

  /// `axis` counted from 0. Unset if the rank is unknown or lacks it.
  [[nodiscard]] std::optional<std::size_t> resolve(std::int64_t axis) const {
    const auto axes = static_cast<std::int64_t>(rank().value_or(0));
    if (axis < -axes || axis >= axes) return std::nullopt;
    return static_cast<std::size_t>(axis < 0 ? axis + axes : axis);
  }

  [[nodiscard]] Size size(std::int64_t axis) const {
    const auto resolved = resolve(axis);
    return resolved ? (*shape)[*resolved] : Size();
  }

  [[nodiscard]] bool is_last_axis(std::int64_t axis) const {
    return axis == -1 || (resolve(axis) && resolve(axis) == resolve(-1));
  }

  [[nodiscard]] bool is_float() const { return dtype == DType::float32 || dtype == DType::float16; }
};

}  // namespace wgk::model::passes
