#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "model/session/routine.h"
#include "wgk/model.h"

namespace wgk::model {

/// Where GroupQueryAttention has these among its inputs.
namespace group_query {
inline constexpr std::size_t past_key = 3;
inline constexpr std::size_t lengths = 5;
inline constexpr std::size_t total_length = 6;
}  // namespace group_query

/// An input that a Concat or a GroupQueryAttention extends into an output, and that nothing else
/// reads but for its shape.
struct CacheUse {
  std::size_t input = 0;   ///< Among the routine's.
  std::size_t output = 0;  ///< Among the routine's.
  std::size_t rank = 0;
  std::size_t axis = 0;
  std::size_t instruction = 0;
  std::size_t operand = 0;  ///< Among the instruction's inputs.
};

/// A routine that decodes, in the terms of its model's inputs and outputs.
struct DecoderForm {
  Routine routine;  ///< It takes the model's inputs, then `shortfall` and `key_counts`.
  std::vector<CacheUse> caches;
  std::optional<std::size_t> mask;  ///< Among the inputs.
  /// The input that must be true, if the routine is a branch of the model's only node.
  std::optional<std::size_t> condition;
  // Both are int64, and only what with_true_lengths adds reads them.
  TensorId shortfall = 0;   ///< A scalar: how many rows of each past are padding.
  TensorId key_counts = 0;  ///< For each sequence: the rows of each present that are not.
};

/// Unset unless the model has caches, an attention mask or attention, and no control flow but the
/// If with which exporters merge a decoder with a cache and one without.
[[nodiscard]] std::optional<DecoderForm> find_decoder_form(
    const Routine& routine, const std::vector<TensorDeclaration>& inputs);

[[nodiscard]] std::vector<TensorId> pasts_of(const DecoderForm& form);

/// By tensor: whether it depends on the elements, and not just the shapes, of any of `sources`.
[[nodiscard]] std::vector<bool> dependence_on(const Routine& routine,
                                              const std::vector<TensorId>& sources);

[[nodiscard]] bool is_group_query_attention(const Node& node);

}  // namespace wgk::model
