#include <algorithm>
#include <cmath>

#include "core/elements.h"
#include "core/fail.h"
#include "reference/attend.h"
#include "reference/families.h"

namespace wgk::reference {
namespace {

/// `name`, [batch, tokens, heads * size], if the call has it.
std::optional<Heads> packed_heads(const Call& call, std::string_view name, std::int64_t heads) {
  if (optional_input(call, name) == nullptr) return std::nullopt;
  const HostTensor& x = floating_input(call, name, 3);
  if (heads < 1 || x.shape()[2] % heads != 0) fail("{} does not divide into {} heads", name, heads);
  return pick_heads(x, heads, x.shape()[2] / heads, 0, 1);
}

/// One head's matrix, with a row for each element of a key.
class RecurrentState {
 public:
  RecurrentState(Heads& states, std::int64_t sample, std::int64_t head)
      : states_(states), sample_(sample), head_(head) {}

  [[nodiscard]] std::span<double> row(std::int64_t index) const {
    return states_.row(sample_, head_, index);
  }

  void decay(std::span<const double> logarithms) const {
    for (std::int64_t i = 0; i < states_.tokens(); ++i) {
      const double factor = std::exp(logarithms[i % logarithms.size()]);
      for (double& element : row(i)) element *= factor;
    }
  }

  [[nodiscard]] std::vector<double> recall(std::span<const double> key) const {
    std::vector<double> sums(states_.size());
    for (std::int64_t i = 0; i < std::ssize(key); ++i) {
      std::ranges::transform(sums, row(i), sums.begin(),
                             [&](double sum, double element) { return sum + key[i] * element; });
    }
    return sums;
  }

  void write(std::span<const double> key, std::span<const double> update) const {
    for (std::int64_t i = 0; i < std::ssize(key); ++i) {
      std::ranges::transform(row(i), update, row(i).begin(),
                             [&](double element, double step) { return element + key[i] * step; });
    }
  }

 private:
  Heads& states_;
  std::int64_t sample_;
  std::int64_t head_;
};

Tensors linear_attention(const Call& call) {
  const DType dtype = floating_input(call, "queryT", 3).dtype();
  const std::int64_t key_heads = integer_attribute(call, "kv_num_heads").value_or(0);
  const std::int64_t heads =
      std::max(key_heads, integer_attribute(call, "v_num_heads").value_or(0));
  const auto query =
      packed_heads(call, "queryT", integer_attribute(call, "q_num_heads").value_or(0));
  const auto key = packed_heads(call, "keyT", key_heads);
  const auto value = packed_heads(call, "valueT", heads);
  if (!query || !key || !value) fail("queryT, keyT and valueT are all needed");
  const auto decay = packed_heads(call, "decayT", heads);
  const HostTensor* rates = optional_input(call, "betaT");
  const auto beta = packed_heads(call, "betaT", rates != nullptr ? rates->shape().at(2) : 0);
  const std::int64_t readers = query->heads() / key_heads;
  const double given_scale = number_attribute(call, "scale").value_or(0);
  const double scale = given_scale != 0 ? given_scale : 1 / std::sqrt(key->size());

  Heads states({key->batch(), heads, key->size(), value->size()});
  const HostTensor* past = optional_input(call, "pastStateT");
  if (past != nullptr) read_elements(*past, 0, states.elements);
  const DType state_dtype = past != nullptr ? past->dtype() : dtype;
  const bool keeps_history = call.output_shapes.contains("statesT");
  HostTensor history(state_dtype, {key->batch(), keeps_history ? key->tokens() : 0, heads,
                                   key->size(), value->size()});
  Heads output({key->batch(), heads * readers, key->tokens(), value->size()});
  for (std::int64_t index = 0; index < key->batch() * key->tokens() * heads; ++index) {
    const std::int64_t head = index % heads;
    const std::int64_t token = index / heads % key->tokens();
    const std::int64_t sample = index / heads / key->tokens();
    const std::int64_t key_head = head / (heads / key_heads);
    const RecurrentState state(states, sample, head);
    if (decay) state.decay(decay->row(sample, head, token));
    const auto values = value->row(sample, head, token);
    std::vector<double> update(values.begin(), values.end());
    if (beta) {
      const double rate = beta->row(sample, head % beta->heads(), token)[0];
      std::ranges::transform(values, state.recall(key->row(sample, key_head, token)),
                             update.begin(),
                             [&](double wanted, double held) { return rate * (wanted - held); });
    }
    state.write(key->row(sample, key_head, token), update);
    for (std::int64_t reader = 0; reader < readers; ++reader) {
      std::ranges::transform(state.recall(query->row(sample, key_head * readers + reader, token)),
                             output.row(sample, head * readers + reader, token).begin(),
                             [&](double sum) { return scale * sum; });
    }
    for (std::int64_t row = 0; keeps_history && row < key->size(); ++row) {
      write_elements(history, (index * key->size() + row) * value->size(), state.row(row));
    }
  }
  Tensors outputs{{"outputT", output.by_token(dtype)},
                  {"presentStateT", states.by_head(state_dtype)}};
  if (keeps_history) outputs.emplace("statesT", history);
  return outputs;
}

}  // namespace

Family linear_attention_family() {
  return {{"ai.onnx.LinearAttention", linear_attention}};
}

}  // namespace wgk::reference
