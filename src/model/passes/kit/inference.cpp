#include "model/passes/kit/inference.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "core/elements.h"
#include "core/shape.h"

namespace wgk::model::passes {
namespace {

bool can_hold_values(const Facts& facts) {
  const bool is_whole =
      facts.dtype == DType::int64 || facts.dtype == DType::int32 || facts.dtype == DType::boolean;
  return is_whole && facts.shape && facts.shape->size() <= 1;
}

/// Sizes are taken to fit an int32, in which some exporters compute them. Constants must prove it.
bool is_in_range(const Size& value, DType dtype) {
  if (dtype == DType::boolean) return value == 0 || value == 1;
  return dtype == DType::int64 || std::in_range<std::int32_t>(value.constant().value_or(0));
}

auto find_inference_rule(const Node& node) {
  static const auto by_type = [] {
    std::unordered_map<std::string_view, void (*)(Inference&)> table;
    for (const auto& rules :
         {elementwise_inference(), layout_inference(), parts_inference(), layer_inference()}) {
      for (const InferenceRule& rule : rules) {
        for (const std::string_view type : rule.types) table.emplace(type, rule.apply);
      }
    }
    return table;
  }();
  const auto found = by_type.find(type_of(node));
  return found == by_type.end() || is_opaque(node) ? nullptr : found->second;
}

Origin origin_of_outputs(const Editor& editor, const Node& node) {
  if (!is_deterministic(node)) return Origin::data;
  Origin origin = Origin::constants;
  for (const Name& name : node.inputs) {
    if (!name.empty()) origin = std::max(origin, editor.facts(name).origin);
  }
  return is(node, "Shape") || is(node, "Size") ? std::min(origin, Origin::shapes) : origin;
}

}  // namespace

Facts facts_of(const HostTensor& tensor) {
  Facts facts{.dtype = tensor.dtype(),
              .shape = Sizes(tensor.shape().begin(), tensor.shape().end()),
              .origin = Origin::constants};
  if (can_hold_values(facts) && tensor.element_count() <= Facts::max_values) {
    const Integers values = to_integers(tensor);
    facts.values.emplace(values.begin(), values.end());
  }
  return facts;
}

std::vector<Facts> infer(const Editor& editor, const Node& node) {
  const auto rule = find_inference_rule(node);
  const Facts start{.dtype = rule ? editor.facts(input(node, 0)).dtype : std::nullopt};
  Inference inference{editor, node, {std::max<std::size_t>(node.outputs.size(), 1), start}};
  if (rule) rule(inference);

  const Origin origin = origin_of_outputs(editor, node);
  for (Facts& facts : inference.outputs) {
    facts.origin = origin;
    if (facts.rank() > max_rank) facts.shape.reset();
    const bool fits = facts.values && can_hold_values(facts) &&
                      facts.values->size() <= Facts::max_values &&
                      product_of(*facts.shape) == std::ssize(*facts.values);
    if (fits) {
      const auto is_outside = [&](const Size& value) { return !is_in_range(value, *facts.dtype); };
      std::replace_if(facts.values->begin(), facts.values->end(), is_outside, Size());
    } else {
      facts.values.reset();
    }
  }
  return std::move(inference.outputs);
}

void refine(Facts& facts, Facts inferred, const DeclaredType& declared, Symbols& symbols) {
  facts.origin = inferred.origin;
  if (inferred.dtype || !facts.dtype)
    facts.dtype = inferred.dtype ? inferred.dtype : declared.dtype;
  const bool are_values_known =
      inferred.values && std::ranges::all_of(*inferred.values, &Size::is_known);
  if (are_values_known || !facts.values) facts.values = std::move(inferred.values);

  if (!inferred.shape && !facts.shape && declared.shape && declared.shape->size() <= max_rank) {
    inferred.shape.emplace(declared.shape->size());
  }
  if (!inferred.shape) return;
  for (std::size_t axis = 0; axis < inferred.shape->size(); ++axis) {
    Size& size = (*inferred.shape)[axis];
    const std::int64_t constant = size.constant().value_or(0);
    if (size.is_known() && constant >= 0 && constant <= max_element_count) continue;
    size = facts.rank() == inferred.rank() ? (*facts.shape)[axis] : symbols.fresh();
  }
  facts.shape = std::move(inferred.shape);
}

std::optional<Sizes> list_operand(const Editor& editor, const Node& node, std::size_t position,
                                  std::string_view attribute,
                                  const std::optional<Sizes>& fallback) {
  if (!input(node, position).empty()) return editor.facts(input(node, position)).values;
  if (!node.attributes.contains(attribute)) return fallback;
  const auto values = integers_attribute(node, attribute);
  return values ? std::optional(Sizes(values->begin(), values->end())) : std::nullopt;
}

std::optional<Integers> integers_operand(const Editor& editor, const Node& node,
                                         std::size_t position, std::string_view attribute,
                                         const std::optional<Sizes>& fallback) {
  const auto sizes = list_operand(editor, node, position, attribute, fallback);
  return sizes ? constants_of(*sizes) : std::nullopt;
}

std::optional<Integers> permutation_of(const Editor& editor, const Node& node) {
  const auto given = integers_attribute(node, "perm");
  const auto rank = editor.facts(input(node, 0)).rank();
  if (!rank || *rank > max_rank) return std::nullopt;
  Integers reversed(*rank);
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  if (!node.attributes.contains("perm")) return reversed;
  return given && std::ranges::is_permutation(*given, reversed) ? given : std::nullopt;
}

Sizes part_of(const Sizes& sizes, std::size_t first, std::size_t end) {
  return {sizes.begin() + static_cast<std::ptrdiff_t>(first),
          sizes.begin() + static_cast<std::ptrdiff_t>(std::max(first, end))};
}

std::optional<Sizes> sizes_listed_in(const Facts& list) {
  if (list.values) return list.values;
  const auto length = list.rank() == 1 ? list.size(0).constant() : std::nullopt;
  if (!length || std::cmp_greater(*length, max_rank)) return std::nullopt;
  return Sizes(static_cast<std::size_t>(*length));
}

std::optional<std::vector<bool>> mark_axes(const Integers& axes, std::size_t rank) {
  const Facts tensor{.shape = Sizes(rank)};
  std::vector<bool> marks(rank);
  for (const std::int64_t given : axes) {
    const auto axis = tensor.resolve(given);
    if (!axis || marks[*axis]) return std::nullopt;
    marks[*axis] = true;
  }
  return marks;
}

std::optional<Sizes> Inference::broadcast(const std::optional<Sizes>& a,
                                          const std::optional<Sizes>& b) const {
  if (!a || !b) return std::nullopt;
  const Sizes& shorter = a->size() < b->size() ? *a : *b;
  Sizes shape = a->size() < b->size() ? *b : *a;
  const std::size_t first = shape.size() - shorter.size();
  for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
    shape[first + axis] = symbols().broadcast(shape[first + axis], shorter[axis]);
  }
  return shape;
}

}  // namespace wgk::model::passes
