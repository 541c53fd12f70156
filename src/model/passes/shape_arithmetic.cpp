#include <algorithm>
#include <map>
#include <utility>

#include "model/passes/kit/match.h"
#include "model/passes/passes.h"

// Exporters read sizes off whichever tensor is nearest, which would keep that tensor from being
// fused away. This pass computes them from the shapes of the graph's inputs instead.
namespace wgk::model::passes {
namespace {

bool has_known_values(const Facts& facts) {
  return facts.values && facts.dtype != DType::boolean &&
         std::ranges::all_of(*facts.values, &Size::is_known);
}

/// A constant target, where the Reshape's sizes are constants or its input's own.
std::optional<Integers> constant_target(const Editor& editor, const Node& reshape) {
  const Facts& data = editor.facts(input(reshape, 0));
  const auto& given = editor.facts(input(reshape, 1)).values;
  if (auto target = reshape_target(data, editor.facts(output(reshape)))) return target;
  if (!given) return std::nullopt;
  Integers target;
  for (const Size& size : *given) {
    const bool is_kept = size == data.size(std::ssize(target));
    if (!is_kept && (!size.constant() || size == 0)) return std::nullopt;
    target.push_back(size.constant().value_or(0));
  }
  return target;
}

class ShapeRestater {
 public:
  bool operator()(Editor& editor, const Node& node) {
    if (!has_begun_)
      std::ranges::for_each(editor.graph_inputs(), [&](const Name& name) { note(editor, name); });
    has_begun_ = true;
    if (is(node, "Shape") || is(node, "Size")) note(editor, input(node, 0));
    // Only the ends of the arithmetic are rewritten. The rest then has no readers.
    if (has_subgraphs(node) || has_known_values(editor.facts(output(node)))) return false;

    if (is(node, "Reshape") && !editor.constant(input(node, 1))) {
      if (const auto target = constant_target(editor, node)) {
        editor.replace(node, make_node("Reshape", {input(node, 0), editor.add_integers(*target)}));
        return true;
      }
    }
    Names inputs = node.inputs;
    for (Name& name : inputs) {
      if (!editor.producer(name) || !has_known_values(editor.facts(name))) continue;
      if (Name restated = list_of(editor, editor.facts(name)); !restated.empty()) name = restated;
    }
    if (inputs == node.inputs) return false;
    Node changed = node;
    changed.inputs = std::move(inputs);
    editor.replace(node, std::move(changed));
    return true;
  }

 private:
  struct Axis {
    Name tensor;
    std::int64_t position = 0;
  };

  void note(const Editor& editor, const Name& tensor) {
    for (std::int64_t position = 0;
         const Size& size : editor.facts(tensor).shape.value_or(Sizes())) {
      Axis& axis = axes_[size.key()];
      if (!editor.has(axis.tensor)) axis = {tensor, position};
      ++position;
    }
  }

  /// A tensor with these facts, or an empty name.
  Name list_of(Editor& editor, const Facts& facts) {
    std::string key = std::to_string(*facts.rank()) + std::string(to_string(*facts.dtype));
    for (const Size& size : *facts.values) key += size.key();
    Name& list = made_[key];
    if (editor.has(list)) return list;

    Names pieces;
    for (const Size& size : *facts.values) pieces.push_back(piece(editor, size));
    if (pieces.empty() || std::ranges::count(pieces, Name()) > 0) return {};
    list = pieces.size() == 1 ? pieces[0] : editor.add("Concat", pieces, {{"axis", integer(0)}});
    if (facts.rank() == 0) list = add_reshape(editor, list, {});
    if (facts.dtype != DType::int64) list = editor.add(make_cast(list, *facts.dtype));
    return list;
  }

  /// A list of this one size, or an empty name.
  Name piece(Editor& editor, const Size& size) {
    if (size.constant()) return editor.add_integers({*size.constant()});
    Name& made = made_[size.key()];
    if (editor.has(made)) return made;

    made = size.symbol() ? broadcast(editor, size) : polynomial(editor, size);
    const Axis& axis = axes_[size.key()];
    if (made.empty() && editor.has(axis.tensor)) {
      made = editor.add("Shape", {axis.tensor},
                        {{"start", integer(axis.position)}, {"end", integer(axis.position + 1)}});
    }
    if (!made.empty()) editor.declare_values(made, {size});
    return made;
  }

  Name broadcast(Editor& editor, const Size& size) {
    const Sizes members = editor.symbols().members(size);
    if (members.size() < 2) return {};
    Name result;
    for (const Size& member : members) {
      const Name next = piece(editor, member);
      if (next.empty()) return {};
      if (result.empty()) {
        result = next;
      } else {
        const Name is_one = editor.add("Equal", {next, piece(editor, 1)});
        result = editor.add("Where", {is_one, result, next});
      }
    }
    return result;
  }

  Name polynomial(Editor& editor, const Size& size) {
    Name sum;
    for (const auto& [symbols, coefficient] : size.terms()) {
      Name term = coefficient == 1 && !symbols.empty() ? Name() : piece(editor, coefficient);
      for (const Symbol symbol : symbols) {
        const Name factor = piece(editor, Size::of_symbol(symbol));
        if (factor.empty()) return {};
        term = term.empty() ? factor : editor.add("Mul", {term, factor});
      }
      sum = sum.empty() ? term : editor.add("Add", {sum, term});
    }
    return sum;
  }

  bool has_begun_ = false;
  std::map<std::string, Axis> axes_;  ///< Where each size can be read, by its key.
  std::map<std::string, Name> made_;
};

}  // namespace

Rule restate_shape_arithmetic() {
  return ShapeRestater();
}

}  // namespace wgk::model::passes
