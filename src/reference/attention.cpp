#include <algorithm>
#include <cmath>
#include <limits>

#include "core/elements.h"
#include "core/fail.h"
#include "reference/attend.h"
#include "reference/call.h"
#include "reference/families.h"

namespace wgk::reference {
namespace {

/// `x` as [batch, heads, tokens, size], or as [batch, tokens, heads * size].
Heads heads_of(const HostTensor& x, std::int64_t heads) {
  const Shape& shape = x.shape();
  if (shape.size() == 4) return {{shape[0], shape[1], shape[2], shape[3]}, to_numbers(x)};
  if (shape.size() != 3 || heads < 1 || shape[2] % heads != 0) {
    fail("a tensor of rank {} does not divide into {} heads", shape.size(), heads);
  }
  return pick_heads(x, heads, shape[2] / heads, 0, 1);
}

void add_mask(Attention& attention, const Call& call, std::string_view name, bool spreads) {
  const HostTensor* mask = optional_input(call, name);
  if (mask != nullptr) attention.biases.push_back(bias_of(*mask, spreads));
}

void prepend_past(Heads& heads, const Call& call, std::string_view name) {
  if (const HostTensor* past = optional_input(call, name)) {
    const Heads before = heads_of(*past, 0);
    heads = appended(before, heads, before.tokens() + heads.tokens(),
                     Integers(heads.batch(), before.tokens() + heads.tokens()));
  }
}

Tensors onnx_attention(const Call& call) {
  const HostTensor& q = floating_input(call, "q", 3);
  const std::int64_t key_heads = integer_attribute(call, "kv_num_heads").value_or(0);
  Attention attention{.query = heads_of(q, integer_attribute(call, "q_num_heads").value_or(0)),
                      .key = heads_of(input(call, "k"), key_heads),
                      .value = heads_of(input(call, "v"), key_heads)};
  const std::int64_t new_keys = attention.key.tokens();
  prepend_past(attention.key, call, "past_key");
  prepend_past(attention.value, call, "past_value");
  attention.lengths.assign(q.shape()[0], attention.key.tokens());
  attention.positions.assign(q.shape()[0], attention.key.tokens() - new_keys);
  if (const HostTensor* lengths = optional_input(call, "nonpad_kv_seqlen")) {
    attention.positions = attention.lengths = to_integers(*lengths);
    for (std::int64_t& position : attention.positions) position -= attention.query.tokens();
  }
  add_mask(attention, call, "attn_mask", false);
  attention.scale = number_attribute(call, "scale");
  attention.softcap = number_attribute(call, "softcap").value_or(0);
  attention.left = integer_attribute(call, "left_window_size").value_or(-1);
  attention.right = integer_attribute(call, "right_window_size").value_or(-1);
  if (integer_attribute(call, "is_causal") == 1) attention.right = 0;
  if (call.output_shapes.contains("qk_matmul_output")) {
    attention.reported =
        static_cast<ScoreStage>(integer_attribute(call, "qk_matmul_output_mode").value_or(0));
  }

  const Attended result = attend(attention);
  const DType dtype = q.dtype();
  Tensors outputs{
      {"y", q.shape().size() == 4 ? result.output.by_head(dtype) : result.output.by_token(dtype)}};
  if (call.output_shapes.contains("present_key")) {
    outputs.emplace("present_key", attention.key.by_head(dtype));
    outputs.emplace("present_value", attention.value.by_head(dtype));
  }
  if (attention.reported) outputs.emplace("qk_matmul_output", result.scores.by_head(dtype));
  return outputs;
}

/// Absent if the attribute is, or is 0.
std::optional<double> microsoft_scale(const Call& call) {
  const std::optional<double> scale = number_attribute(call, "scale");
  return scale == 0.0 ? std::nullopt : scale;
}

/// Splits tokens that hold their queries, then their keys, then their values.
Attention unpack_projections(const HostTensor& packed, std::int64_t heads, std::int64_t key_heads) {
  const std::int64_t size = packed.shape().at(2) / (heads + 2 * key_heads);
  return {.query = pick_heads(packed, heads, size, 0, 1),
          .key = pick_heads(packed, key_heads, size, heads, 1),
          .value = pick_heads(packed, key_heads, size, heads + key_heads, 1)};
}

Attention multi_head_operands(const Call& call, std::int64_t heads) {
  const HostTensor& query = floating_input(call, "queryT", 3);
  const HostTensor* key = optional_input(call, "keyT");
  if (key == nullptr && query.shape().size() == 3) return unpack_projections(query, heads, heads);
  if (key == nullptr) {
    const auto part = [&](int first) {
      return pick_heads(query, heads, query.shape().back(), first, 3);
    };
    return {.query = part(0), .key = part(1), .value = part(2)};
  }
  if (const HostTensor* value = optional_input(call, "valueT")) {
    return {.query = heads_of(query, heads),
            .key = heads_of(*key, heads),
            .value = heads_of(*value, heads)};
  }
  return {.query = heads_of(query, heads),
          .key = pick_heads(*key, heads, key->shape().back(), 0, 2),
          .value = pick_heads(*key, heads, key->shape().back(), 1, 2)};
}

void add_projection_bias(Attention& attention, const HostTensor& bias, bool only_to_query) {
  const std::vector<double> biases = to_numbers(bias);
  std::int64_t first = 0;
  for (Heads* operand : {&attention.query, &attention.key, &attention.value}) {
    operand->for_each_row([&](auto, std::int64_t head, auto, std::span<double> row) {
      std::int64_t index = first + head * operand->size();
      for (double& element : row) element += biases.at(index++);
    });
    operand->round_to(bias.dtype());
    if (only_to_query) return;
    first += operand->heads() * operand->size();
  }
}

Bias padding_bias(const HostTensor& mask, std::int64_t batch, std::int64_t keys, double filter) {
  const Integers given = to_integers(mask);
  const std::size_t rank = mask.shape().size();
  Bias bias{.values = Heads({batch, 1, rank == 3 ? mask.shape()[1] : 1, keys})};
  for (std::int64_t index = 0; index < std::ssize(bias.values.elements); ++index) {
    const bool kept = rank == 1 ? index % keys < given.at(index / keys) : given.at(index) > 0;
    bias.values.elements[index] = kept ? 0 : filter;
  }
  return bias;
}

std::int64_t head_count(const Call& call, std::string_view name) {
  const std::int64_t heads = integer_attribute(call, name).value_or(0);
  if (heads < 1) fail("attribute {} is {}, expected at least 1", name, heads);
  return heads;
}

Tensors multi_head_attention(const Call& call) {
  Attention attention = multi_head_operands(call, head_count(call, "num_heads"));
  if (const HostTensor* bias = optional_input(call, "biasT")) {
    const HostTensor* key = optional_input(call, "keyT");
    add_projection_bias(attention, *bias, key != nullptr && key->shape().size() == 4);
  }
  const std::int64_t new_keys = attention.key.tokens();
  prepend_past(attention.key, call, "pastKeyT");
  prepend_past(attention.value, call, "pastValueT");
  const std::int64_t batch = attention.query.batch();
  attention.lengths.assign(batch, attention.key.tokens());
  attention.positions.assign(batch, attention.key.tokens() - new_keys);
  add_mask(attention, call, "attentionBiasT", true);
  if (const HostTensor* mask = optional_input(call, "keyPaddingMaskT")) {
    const double filter = number_attribute(call, "mask_filter_value").value_or(-10000);
    attention.biases.push_back(padding_bias(*mask, batch, attention.key.tokens(), filter));
  }
  attention.scale = microsoft_scale(call);
  if (integer_attribute(call, "unidirectional") == 1) attention.right = 0;
  if (call.output_shapes.contains("qkT")) attention.reported = ScoreStage::masked;

  const Attended result = attend(attention);
  const DType dtype = input(call, "queryT").dtype();
  Tensors outputs{{"outputT", result.output.by_token(dtype)}};
  if (call.output_shapes.contains("presentKeyT")) {
    outputs.emplace("presentKeyT", attention.key.by_head(dtype));
    outputs.emplace("presentValueT", attention.value.by_head(dtype));
  }
  if (attention.reported) outputs.emplace("qkT", result.scores.by_head(dtype));
  return outputs;
}

void normalise_heads(Heads& heads, const HostTensor& weight, double epsilon) {
  const std::vector<double> weights = to_numbers(weight);
  heads.for_each_row([&](auto, auto, auto, std::span<double> row) {
    double squares = 0;
    for (const double element : row) squares += element * element;
    const double root = std::sqrt(squares / static_cast<double>(row.size()) + epsilon);
    for (std::size_t i = 0; i < row.size(); ++i) row[i] *= weights.at(i) / root;
  });
}

/// The tokens of `heads` are the last of each sample's `lengths`.
void rotate_heads(Heads& heads, const Call& call, const Integers& lengths) {
  const Shape& table = input(call, "cosCacheT", 2).shape();
  const std::vector<double> cosines = to_numbers(input(call, "cosCacheT"));
  const std::vector<double> sines = to_numbers(input(call, "sinCacheT"));
  const HostTensor* ids = optional_input(call, "positionIdsT");
  const Integers positions = ids != nullptr ? to_integers(*ids) : Integers();
  const bool interleaved = integer_attribute(call, "rotary_interleaved") == 1;
  const std::int64_t pairs = table[1];
  if (2 * pairs > heads.size()) fail("{} pairs do not fit a head of {}", pairs, heads.size());
  heads.for_each_row([&](std::int64_t sample, auto, std::int64_t token, std::span<double> row) {
    const std::int64_t position =
        ids != nullptr ? positions.at(sample * heads.tokens() + token)
                       : std::max<std::int64_t>(lengths.at(sample) - heads.tokens(), 0) + token;
    const bool known = position >= 0 && position < table[0];
    for (std::int64_t pair = 0; pair < pairs; ++pair) {
      const double cosine = known ? cosines.at(position * pairs + pair) : std::nan("");
      const double sine = known ? sines.at(position * pairs + pair) : std::nan("");
      double& first = row[interleaved ? 2 * pair : pair];
      double& second = row[interleaved ? 2 * pair + 1 : pair + pairs];
      std::tie(first, second) =
          std::pair(first * cosine - second * sine, second * cosine + first * sine);
    }
  });
}

Attention group_query_operands(const Call& call) {
  const HostTensor& query = floating_input(call, "queryT", 3);
  const std::int64_t heads = head_count(call, "num_heads");
  const std::int64_t key_heads = head_count(call, "kv_num_heads");
  Attention attention = optional_input(call, "keyT") == nullptr
                            ? unpack_projections(query, heads, key_heads)
                            : Attention{.query = heads_of(query, heads),
                                        .key = heads_of(input(call, "keyT"), key_heads),
                                        .value = heads_of(input(call, "valueT"), key_heads)};
  attention.lengths = to_integers(input(call, "seqlensKT"));
  for (std::int64_t& length : attention.lengths) {
    ++length;
    attention.positions.push_back(std::max<std::int64_t>(length - attention.query.tokens(), 0));
  }
  for (const auto& [name, operand] : {std::pair{"q", &attention.query}, {"k", &attention.key}}) {
    if (const HostTensor* weight = optional_input(call, fmt::format("{}NormWeightT", name))) {
      const double usual = number_attribute(call, "qk_norm_epsilon").value_or(1e-6);
      normalise_heads(*operand, *weight,
                      number_attribute(call, fmt::format("{}_norm_epsilon", name)).value_or(usual));
    }
    if (integer_attribute(call, "do_rotary") == 1) rotate_heads(*operand, call, attention.lengths);
    operand->round_to(query.dtype());
  }
  return attention;
}

/// Replaces `step`, the new tokens, by the whole cache.
void update_cache(Heads& step, const Call& call, std::string_view past_name,
                  std::string_view cache_name, const Integers& lengths) {
  if (const HostTensor* cache = optional_input(call, cache_name)) {
    Heads whole = heads_of(*cache, 0);
    write_last_tokens(whole, step, lengths);
    step = std::move(whole);
    return;
  }
  const HostTensor* past = optional_input(call, past_name);
  const Heads before = past != nullptr ? heads_of(*past, 0) : Heads({0, 0, 0, 0});
  std::int64_t capacity = before.tokens() + step.tokens();
  const HostTensor* total = optional_input(call, "totalSequenceLengthT");
  if (total != nullptr && call.output_shapes.contains("presentKeyT")) {
    capacity = std::max(before.tokens(), to_integers(*total).at(0));
  }
  step = appended(before, step, capacity, lengths);
}

Tensors group_query_attention(const Call& call) {
  Attention attention = group_query_operands(call);
  update_cache(attention.key, call, "pastKeyT", "keyCacheT", attention.lengths);
  update_cache(attention.value, call, "pastValueT", "valueCacheT", attention.lengths);
  add_mask(attention, call, "attentionBiasT", true);
  attention.scale = microsoft_scale(call);
  attention.softcap = number_attribute(call, "softcap").value_or(0);
  attention.left = integer_attribute(call, "local_window_size").value_or(0) - 1;
  attention.right = integer_attribute(call, "causal") == 0 ? -1 : 0;
  if (const HostTensor* sinks = optional_input(call, "headSinkT")) {
    attention.sinks = to_numbers(*sinks);
  } else if (integer_attribute(call, "smooth_softmax") == 1) {
    attention.sinks.assign(attention.query.heads(), 0);
  }

  const DType dtype = input(call, "queryT").dtype();
  Tensors outputs{{"outputT", attend(attention).output.by_token(dtype)}};
  const bool in_place = optional_input(call, "keyCacheT") != nullptr;
  if (in_place || call.output_shapes.contains("presentKeyT")) {
    outputs.emplace(in_place ? "keyCacheT" : "presentKeyT", attention.key.by_head(dtype));
    outputs.emplace(in_place ? "valueCacheT" : "presentValueT", attention.value.by_head(dtype));
  }
  return outputs;
}

}  // namespace

Family attention_family() {
  return {{"ai.onnx.Attention", onnx_attention},
          {"com.microsoft.MultiHeadAttention", multi_head_attention},
          {"com.microsoft.GroupQueryAttention", group_query_attention}};
}

}  // namespace wgk::reference
