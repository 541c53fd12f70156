#include "model/passes/kit/match.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "core/dtype.h"
#include "core/elements.h"
#include "model/passes/kit/inference.h"

namespace wgk::model::passes {

std::optional<double> scalar(const Editor& editor, const Name& tensor) {
  const Facts& facts = editor.facts(tensor);
  return facts.rank() == 0 && facts.is_float() ? uniform_value(editor, tensor) : std::nullopt;
}

std::optional<double> uniform_value(const Editor& editor, const Name& tensor) {
  const HostTensor* constant = editor.constant(tensor);
  if (!constant || constant->element_count() == 0) return std::nullopt;
  const auto bytes = constant->bytes();
  const std::size_t step = host_element_bytes(constant->dtype());
  if (std::memcmp(bytes.data(), bytes.data() + step, bytes.size() - step) != 0) return std::nullopt;
  double value = 0;
  read_elements(*constant, 0, {&value, 1});
  return value;
}

bool is_near(double found, double expected, const Facts& tensor) {
  // Two roundings to float16, or the seven digits that source code gives.
  const double tolerance = tensor.dtype == DType::float16 ? 0x1p-10 : 0x1p-20;
  return std::abs(found - expected) <= tolerance * std::abs(expected);
}

std::vector<std::pair<Name, Name>> either_way(const Node* node, std::string_view type) {
  if (!node || !is(*node, type) || node->inputs.size() != 2 || node->outputs.size() != 1) return {};
  return {{node->inputs[0], node->inputs[1]}, {node->inputs[1], node->inputs[0]}};
}

std::optional<WithScalar> as_multiple(const Editor& editor, const Name& tensor) {
  const Node* node = editor.producer(tensor);
  if (!node || !editor.facts(tensor).is_float()) return std::nullopt;
  if (is(*node, "Neg")) return WithScalar{input(*node, 0), -1};
  for (const auto& [operand, factor] : either_way(node, "Mul")) {
    const auto value = scalar(editor, factor);
    if (value && std::isnormal(*value)) return WithScalar{operand, *value};
  }
  const auto divisor = is(*node, "Div") ? scalar(editor, input(*node, 1)) : std::nullopt;
  if (divisor && std::isnormal(*divisor)) return WithScalar{input(*node, 0), 1 / *divisor};
  return std::nullopt;
}

WithScalar without_factors(const Editor& editor, Name tensor) {
  WithScalar whole{std::move(tensor), 1};
  while (editor.is_read_once(whole.tensor)) {
    const auto multiple = as_multiple(editor, whole.tensor);
    if (!multiple) break;
    const double factor = whole.scalar * multiple->scalar;
    // It will be a float32 attribute, and meets the elements in another order.
    if (std::abs(factor) > 0x1p24 || std::abs(factor) < 0x1p-24) break;
    whole = {multiple->tensor, factor};
  }
  return whole;
}

std::optional<WithScalar> as_offset(const Editor& editor, const Name& tensor) {
  for (const auto& [operand, addend] : either_way(editor.producer(tensor), "Add")) {
    if (const auto value = scalar(editor, addend)) return WithScalar{operand, *value};
  }
  return std::nullopt;
}

bool fits_within(const Facts& part, const Facts& whole) {
  if (!part.shape || *part.rank() > whole.rank().value_or(0)) return false;
  for (std::int64_t axis = -std::ssize(*part.shape); axis < 0; ++axis) {
    if (part.size(axis) != 1 && part.size(axis) != whole.size(axis)) return false;
  }
  return true;
}

bool is_one_per_index(const Facts& part, const Facts& whole, std::int64_t axis) {
  if (!whole.resolve(axis) || !fits_within(part, whole)) return false;
  const std::int64_t from_end = axis < 0 ? axis : axis - std::ssize(*whole.shape);
  return part.size(from_end) == whole.size(axis) && product_of(*part.shape) == whole.size(axis);
}

bool have_same_shape(const Facts& a, const Facts& b) {
  return a.shape && a.shape == b.shape;
}

bool is_view(const Node& node) {
  return is(node, "Reshape") || is(node, "Flatten") || is(node, "Squeeze") || is(node, "Unsqueeze");
}

Names sources_of_views(const Editor& editor, const Name& tensor) {
  constexpr std::size_t max_views = 8;
  Names sources;
  const Node* view = editor.producer(tensor);
  while (view && is_view(*view) && sources.size() < max_views) {
    view = editor.producer(sources.emplace_back(input(*view, 0)));
  }
  return sources;
}

Name source_of_transpose(const Editor& editor, const Name& tensor, const Integers& order) {
  const Node* node = editor.producer(tensor, "Transpose");
  return node && permutation_of(editor, *node) == order ? input(*node, 0) : Name();
}

Name source_of_regrouping(const Editor& editor, const Name& tensor) {
  const Node* node = editor.producer(tensor);
  if (!node || !is_view(*node)) return {};
  const Facts& before = editor.facts(input(*node, 0));
  const Facts& after = editor.facts(tensor);
  const bool keeps_matrices = editor.symbols().agree(before.size(-1), after.size(-1)) &&
                              editor.symbols().agree(before.size(-2), after.size(-2));
  return keeps_matrices ? input(*node, 0) : Name();
}

std::optional<Integers> reshape_target(const Facts& from, const Facts& to) {
  if (!to.shape) return std::nullopt;
  Integers target;
  for (const Size& size : *to.shape) {
    const bool is_kept = size == from.size(std::ssize(target));
    target.push_back(size.constant() > 0 ? *size.constant() : is_kept ? 0 : -1);
  }
  // What is left has no answer if a size that is kept is 0.
  const auto gaps = std::ranges::count(target, -1);
  const bool is_clear = gaps == 0 || (gaps == 1 && std::ranges::count(target, 0) == 0);
  return is_clear ? std::optional(target) : std::nullopt;
}

Integers last_two_swapped(std::size_t rank) {
  Integers order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[rank - 1], order[rank - 2]);
  return order;
}

Name add_transpose(Editor& editor, const Name& tensor, const Integers& order) {
  Name source = tensor;
  Integers combined = order;
  const Node* earlier = editor.producer(tensor, "Transpose");
  if (const auto first = earlier ? permutation_of(editor, *earlier) : std::nullopt) {
    source = input(*earlier, 0);
    for (std::int64_t& axis : combined) axis = (*first)[static_cast<std::size_t>(axis)];
  }
  if (std::ranges::is_sorted(combined)) return source;
  return editor.add("Transpose", {source}, {{"perm", integers(combined)}});
}

Name add_reshape(Editor& editor, const Name& tensor, const Integers& shape) {
  return editor.add("Reshape", {tensor, editor.add_integers(shape)});
}

Name add_scalar(Editor& editor, DType dtype, double value) {
  return editor.add_constant(make_tensor(dtype, {}, {value}));
}

}  // namespace wgk::model::passes
