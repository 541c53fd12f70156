#include "model/passes/projections.h"

#include <algorithm>
#include <numeric>

#include "model/passes/kit/inference.h"
#include "model/passes/kit/match.h"
#include "model/passes/products.h"

namespace wgk::model::passes {
namespace {

constexpr int max_projection_depth = 5;

bool are_all_same(const Names& names) {
  return std::ranges::count(names, names.front()) == std::ssize(names);
}

/// The weights are joined by nodes, which run once.
class ProjectionMerger {
 public:
  ProjectionMerger(Editor& editor, Integers widths) : editor_(editor), widths_(std::move(widths)) {}

  /// The parts side by side, each broadcast to its width.
  Name merge(const Names& parts, int depth = 0) {
    const Facts& first = editor_.facts(parts.front());
    if (are_all_same(parts) && (first.rank() == 0 || first.size(-1) == 1)) return parts.front();
    if (are_fixed(parts)) return join_vectors(parts, first.dtype);
    std::vector<Node> nodes;
    for (const Name& part : parts) {
      const Node* node = editor_.producer(part);
      if (!node || !editor_.is_read_once(part) || !has_one_output(*node)) return {};
      nodes.push_back(as_fused_matmul(editor_, node).value_or(*node));
      if (type_of(nodes.back()) != type_of(nodes.front())) return {};
    }
    const Node& node = nodes.front();
    if (is(node, "Cast") || is(node, "Mul") || is(node, "Add"))
      return merge_elementwise(nodes, depth);
    for (std::size_t part = 0; part < parts.size(); ++part) {
      if (editor_.facts(parts[part]).size(-1) != widths_[part]) return {};
    }
    if (!are_all_same(inputs_at(nodes, 0)) || !are_fixed(inputs_at(nodes, 1))) return {};
    if (is(node, fused_matmul)) return merge_float_products(nodes);
    if (is(node, "MatMulInteger")) return merge_integer_products(nodes);
    return is(node, "com.microsoft.MatMulNBits") ? merge_block_products(nodes) : Name();
  }

 private:
  static Names inputs_at(const std::vector<Node>& nodes, std::size_t position) {
    Names names;
    for (const Node& node : nodes) names.push_back(input(node, position));
    return names;
  }

  static bool are_absent(const std::vector<Node>& nodes, std::size_t position) {
    return inputs_at(nodes, position) == Names(nodes.size());
  }

  static bool agree_on(const std::vector<Node>& nodes, std::string_view attribute,
                       double fallback) {
    return std::ranges::all_of(nodes, [&](const Node& node) {
      return number_attribute(node, attribute, fallback) ==
             number_attribute(nodes.front(), attribute, fallback);
    });
  }

  [[nodiscard]] bool are_fixed(const Names& names) const {
    return std::ranges::all_of(
        names, [&](const Name& name) { return editor_.facts(name).origin == Origin::constants; });
  }

  /// Tensors of one dtype and rank, or an empty name.
  Name join(const Names& parts, std::int64_t axis) {
    const Facts& first = editor_.facts(parts.front());
    const auto is_alike = [&](const Name& part) {
      return editor_.facts(part).dtype == first.dtype && editor_.facts(part).rank() == first.rank();
    };
    if (!first.shape || !are_fixed(parts) || !std::ranges::all_of(parts, is_alike)) return {};
    return editor_.add("Concat", parts, {{"axis", integer(axis)}});
  }

  /// One value for each column. A part that is left out is zeros.
  Name join_vectors(Names parts, const std::optional<DType>& dtype) {
    for (std::size_t index = 0; index < parts.size(); ++index) {
      Name& part = parts[index];
      if (part.empty() && dtype) part = add_scalar(editor_, *dtype, 0);
      if (!fits_within(editor_.facts(part), {.shape = Sizes{widths_[index]}})) return {};
      if (editor_.facts(part).size(0) == widths_[index]) continue;
      part = editor_.add("Expand", {part, editor_.add_integers({widths_[index]})});
    }
    return join(parts, 0);
  }

  /// `node` with these inputs, unless one of them could not be made.
  Name add_with(Node node, const std::vector<std::pair<std::size_t, Name>>& inputs) {
    for (const auto& [position, name] : inputs) {
      if (name.empty()) return {};
      node = with_input(std::move(node), position, name);
    }
    return editor_.add(std::move(node));
  }

  Name merge_elementwise(const std::vector<Node>& nodes, int depth) {
    const std::size_t operands = is(nodes.front(), "Cast") ? 1 : 2;
    if (depth == max_projection_depth || !agree_on(nodes, "to", 0)) return {};
    std::vector<std::pair<std::size_t, Name>> inputs;
    inputs.reserve(operands);
    for (std::size_t position = 0; position < operands; ++position) {
      inputs.emplace_back(position, merge(inputs_at(nodes, position), depth + 1));
    }
    return add_with(nodes.front(), inputs);
  }

  Name merge_float_products(const std::vector<Node>& nodes) {
    const Facts& weights = editor_.facts(input(nodes.front(), 1));
    if (weights.rank() != 2 || !are_absent(nodes, residual_input) ||
        std::ranges::any_of(nodes, has_activation) || !agree_on(nodes, "alpha", 1) ||
        !agree_on(nodes, "transA", 0) || !agree_on(nodes, "transB", 0) ||
        !agree_on(nodes, "transBatchA", 0)) {
      return {};
    }
    const bool is_transposed = integer_attribute(nodes.front(), "transB", 0) != 0;
    std::vector<std::pair<std::size_t, Name>> inputs{
        {1, join(inputs_at(nodes, 1), is_transposed ? 0 : 1)}};
    if (!are_absent(nodes, bias_input)) {
      inputs.emplace_back(bias_input, join_vectors(inputs_at(nodes, bias_input), weights.dtype));
    }
    return add_with(nodes.front(), inputs);
  }

  Name merge_integer_products(const std::vector<Node>& nodes) {
    const Facts& weights = editor_.facts(input(nodes.front(), 1));
    if (weights.rank() != 2 || !are_all_same(inputs_at(nodes, 2))) return {};
    std::vector<std::pair<std::size_t, Name>> inputs{{1, join(inputs_at(nodes, 1), 1)}};
    if (!are_absent(nodes, 3))
      inputs.emplace_back(3, join_vectors(inputs_at(nodes, 3), weights.dtype));
    return add_with(nodes.front(), inputs);
  }

  /// Its weights, scales, zero points and bias all have the columns on their first axis.
  Name merge_block_products(const std::vector<Node>& nodes) {
    constexpr std::size_t group_input = 4;
    const auto is_shared = [&](std::string_view attribute) {
      return agree_on(nodes, attribute, 0);
    };
    if (!are_absent(nodes, group_input) || !is_shared("bits") || !is_shared("block_size"))
      return {};
    std::vector<std::pair<std::size_t, Name>> inputs;
    for (const std::size_t position : {1, 2, 3, 5}) {
      if (!are_absent(nodes, position))
        inputs.emplace_back(position, join(inputs_at(nodes, position), 0));
    }
    Node merged = nodes.front();
    merged.attributes["N"] = integer(std::reduce(widths_.begin(), widths_.end()));
    return add_with(std::move(merged), inputs);
  }

  Editor& editor_;
  Integers widths_;
};

/// The tensor whose columns the parts are, in order.
Name source_of_split(const Editor& editor, const Names& parts) {
  const Node* split = editor.producer(parts.front(), "Split");
  const bool fits = split && split->outputs == parts &&
                    editor.facts(parts.front()).is_last_axis(integer_attribute(*split, "axis", 0));
  return fits ? input(*split, 0) : Name();
}

/// The same for parts that are each index in turn on axis 2 of one stack, reshaped.
Name source_of_picks(Editor& editor, const Names& parts, std::int64_t width) {
  Names stacks;
  for (const Name& part : parts) {
    const Node* view = editor.producer(part, "Reshape");
    const Node* pick = view ? editor.producer(input(*view, 0), "Gather") : nullptr;
    if (!pick || integer_attribute(*pick, "axis", 0) != 2) return {};
    const Facts& index = editor.facts(input(*pick, 1));
    const Facts& stack = editor.facts(input(*pick, 0));
    if (editor.facts(part).rank() != 3 || index.rank() != 0 ||
        index.values != Sizes{std::ssize(stacks)} || stack.size(2) != std::ssize(parts) ||
        stack.size(0) != editor.facts(part).size(0) ||
        stack.size(1) != editor.facts(part).size(1)) {
      return {};
    }
    stacks.push_back(input(*pick, 0));
  }
  return are_all_same(stacks) ? add_reshape(editor, stacks.front(), {0, 0, width}) : Name();
}

}  // namespace

Name merge_projections(Editor& editor, const Names& parts) {
  Sizes widths;
  for (const Name& part : parts) {
    if (editor.facts(part).rank() < 2U) return {};
    widths.push_back(editor.facts(part).size(-1));
  }
  const auto constants = constants_of(widths);
  if (!constants || std::ranges::count(*constants, 0) > 0) return {};
  const std::int64_t width = std::reduce(constants->begin(), constants->end());
  Name whole = source_of_split(editor, parts);
  if (whole.empty()) whole = source_of_picks(editor, parts, width);
  if (whole.empty()) whole = ProjectionMerger(editor, *constants).merge(parts);
  return editor.facts(whole).size(-1) == width ? whole : Name();
}

}  // namespace wgk::model::passes
