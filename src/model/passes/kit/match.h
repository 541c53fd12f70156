#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "model/passes/kit/editor.h"

// The pieces of which patterns are made. Each reads what leads to a tensor, and changes nothing
// that is there. A scalar is a float constant of rank 0, which cannot change a shape.
namespace wgk::model::passes {

[[nodiscard]] std::optional<double> scalar(const Editor& editor, const Name& tensor);
/// The value of a constant, of any shape, whose elements are all the same.
[[nodiscard]] std::optional<double> uniform_value(const Editor& editor, const Name& tensor);
/// Whether `found` is `expected` as a model of this dtype would spell it.
[[nodiscard]] bool is_near(double found, double expected, const Facts& tensor);

/// The operands of a binary node of this type in both orders; none for any other node.
[[nodiscard]] std::vector<std::pair<Name, Name>> either_way(const Node* node,
                                                            std::string_view type);

struct WithScalar {
  Name tensor;
  double scalar = 0;
};

/// As `tensor * scalar`, for one Mul, Div or Neg.
[[nodiscard]] std::optional<WithScalar> as_multiple(const Editor& editor, const Name& tensor);
/// The same through any number of them, each read once. The scalar may be 1.
[[nodiscard]] WithScalar without_factors(const Editor& editor, Name tensor);
/// As `tensor + scalar`.
[[nodiscard]] std::optional<WithScalar> as_offset(const Editor& editor, const Name& tensor);

/// Whether `part` broadcasts to `whole` in every run, and leaves it as it is.
[[nodiscard]] bool fits_within(const Facts& part, const Facts& whole);
/// Whether `part` also has an element for each index on this axis of `whole`, and no more.
[[nodiscard]] bool is_one_per_index(const Facts& part, const Facts& whole, std::int64_t axis);
[[nodiscard]] bool have_same_shape(const Facts& a, const Facts& b);

/// Whether the node only gives its first input another shape.
[[nodiscard]] bool is_view(const Node& node);
/// The tensors of which this is a view, the nearest first.
[[nodiscard]] Names sources_of_views(const Editor& editor, const Name& tensor);
/// The input of a Transpose in this order, or an empty name.
[[nodiscard]] Name source_of_transpose(const Editor& editor, const Name& tensor,
                                       const Integers& order);
/// The input of a view that only merges or splits the axes before the last two, or an empty name.
[[nodiscard]] Name source_of_regrouping(const Editor& editor, const Name& tensor);

/// Constants with which a Reshape makes `to` of `from` in every run, if there are such.
[[nodiscard]] std::optional<Integers> reshape_target(const Facts& from, const Facts& to);

/// The order that exchanges the last two of at least two axes.
[[nodiscard]] Integers last_two_swapped(std::size_t rank);
/// `tensor` transposed, by one Transpose at most.
[[nodiscard]] Name add_transpose(Editor& editor, const Name& tensor, const Integers& order);
/// In `shape`, 0 keeps a size and -1 takes what is left.
[[nodiscard]] Name add_reshape(Editor& editor, const Name& tensor, const Integers& shape);
[[nodiscard]] Name add_scalar(Editor& editor, DType dtype, double value);

}  // namespace wgk::model::passes
