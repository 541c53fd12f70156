#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "model/passes/kit/editor.h"

// Works out the facts of a node's outputs from those of its inputs.
namespace wgk::model::passes {

[[nodiscard]] Facts facts_of(const HostTensor& tensor);

/// One for each output. Of an operator that has no rule here, only the origin is known.
[[nodiscard]] std::vector<Facts> infer(const Editor& editor, const Node& node);

/// Updates `facts` to `inferred`. A gap is filled from what was known before, else from the file's
/// dtype and rank, and a size that is still unknown becomes a symbol.
void refine(Facts& facts, Facts inferred, const DeclaredType& declared, Symbols& symbols);

/// A list that is an attribute in some opsets and an input in others. Unset if it is not known at
/// load, and `fallback` if the node has neither.
[[nodiscard]] std::optional<Sizes> list_operand(const Editor& editor, const Node& node,
                                                std::size_t position, std::string_view attribute,
                                                const std::optional<Sizes>& fallback = {});
/// The same, if it holds only constants.
[[nodiscard]] std::optional<Integers> integers_operand(const Editor& editor, const Node& node,
                                                       std::size_t position,
                                                       std::string_view attribute,
                                                       const std::optional<Sizes>& fallback = {});

/// A Transpose's order of axes. Unset if it is unknown or invalid.
[[nodiscard]] std::optional<Integers> permutation_of(const Editor& editor, const Node& node);

/// Whether each output element is a scalar function of the operands, which broadcast.
[[nodiscard]] bool is_elementwise(const Node& node);

// What follows is for the rules of inference.

struct Inference {
  const Editor& editor;
  const Node& node;
  std::vector<Facts> outputs;  ///< At least one. Each starts with the dtype of the first input.

  [[nodiscard]] const Facts& in(std::size_t position) const {
    return editor.facts(input(node, position));
  }
  [[nodiscard]] Facts& out() { return outputs.front(); }
  [[nodiscard]] Symbols& symbols() const { return editor.symbols(); }
  [[nodiscard]] std::optional<Sizes> broadcast(const std::optional<Sizes>& a,
                                               const std::optional<Sizes>& b) const;
};

[[nodiscard]] Sizes part_of(const Sizes& sizes, std::size_t first, std::size_t end);
/// The elements of a list of sizes, or as many unknown ones.
[[nodiscard]] std::optional<Sizes> sizes_listed_in(const Facts& list);
/// Which axes of a tensor are listed. Unset if one is out of range or comes twice.
[[nodiscard]] std::optional<std::vector<bool>> mark_axes(const Integers& axes, std::size_t rank);

struct InferenceRule {
  std::vector<std::string_view> types;
  void (*apply)(Inference&);
};

[[nodiscard]] std::vector<InferenceRule> elementwise_inference();
[[nodiscard]] std::vector<InferenceRule> layout_inference();
[[nodiscard]] std::vector<InferenceRule> parts_inference();
[[nodiscard]] std::vector<InferenceRule> layer_inference();

}  // namespace wgk::model::passes
