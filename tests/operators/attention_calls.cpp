#include <gtest/gtest.h>

#include "cases/compare.h"
#include "core/shape.h"
#include "harness/every_variant.h"
#include "lang/attributes.h"
#include "lang/json.h"
#include "operators/attention_test.h"
#include "package/package.h"
#include "reference/reference.h"

namespace wgk::testing {
namespace {

/// The sizes of a random call, and tensors that fit them.
class RandomAttention {
 public:
  RandomAttention(Draws& draws, std::int64_t tokens, bool grouped)
      : batch(draws.size(3)),
        key_heads(draws.size(3)),
        heads(key_heads * (grouped ? draws.size(8) : 1)),
        queries(draws.one_of<std::int64_t>({1, draws.size(4), draws.size(tokens)})),
        keys(draws.between(1, tokens)),
        past(draws.one_of<std::int64_t>({0, draws.between(1, tokens)})),
        size(head_size(draws, tokens)),
        value_size(draws.one_of<std::int64_t>({size, size, head_size(draws, tokens)})),
        dtype(draws.one_of(float_types())),
        draws_(draws) {}

  bool sometimes() { return draws_.between(0, 2) == 0; }
  HostTensor floats(const Shape& shape) { return draws_.values(dtype, shape); }

  HostTensor integers(DType type, const Shape& shape, std::int64_t low, std::int64_t high) {
    std::vector<double> values(element_count(shape));
    for (double& value : values) value = static_cast<double>(draws_.between(low, high));
    return tensor(shape, values, type);
  }

  HostTensor operand(bool by_head, std::int64_t count, std::int64_t tokens, std::int64_t width) {
    return floats(by_head ? Shape{batch, count, tokens, width}
                          : Shape{batch, tokens, count * width});
  }

  HostTensor mask(std::int64_t length) {
    Shape shape{batch, heads, queries};
    for (std::int64_t& axis : shape) axis = sometimes() ? 1 : axis;
    shape.push_back(length);
    shape.erase(shape.begin(), shape.begin() + draws_.one_of<int>({0, 0, 1, 2, 3}));
    return sometimes() ? integers(DType::boolean, shape, 0, 1) : floats(shape);
  }

  void add_past(AttentionCall& attention, const std::string& key, const std::string& value) {
    attention.call.inputs.emplace(key, operand(true, key_heads, past, size));
    attention.call.inputs.emplace(value, operand(true, key_heads, past, value_size));
  }

  AttentionCall start(const std::string& op) {
    AttentionCall attention{{.op = op, .inputs = {}}};
    if (sometimes()) attention.call.tunables.emplace("SPLITS", draws_.between(2, 9));
    if (sometimes()) attention.call.tunables.emplace("MAILED_WORDS", 0);
    if (sometimes()) attention.call.attrs.emplace("scale", 0.125);
    return attention;
  }

  std::int64_t batch, key_heads, heads, queries, keys, past, size, value_size;
  DType dtype;

 private:
  static std::int64_t head_size(Draws& draws, std::int64_t most) {
    return draws.one_of<std::int64_t>({draws.size(most), 4 * draws.size(most / 4), 8, 16});
  }

  Draws& draws_;
};

void add_rotation(RandomAttention& random, OperatorCall& call, Draws& draws) {
  const std::int64_t positions = random.past + random.queries;
  const Shape table{positions, random.size / (random.size >= 4 && random.sometimes() ? 4 : 2)};
  // Small, so that the keys stay as large as a rotation would leave them.
  call.inputs.emplace("cosCacheT",
                      tensor(table, {0.6, -0.8, 0.28, 1, 0.96, -0.3, 0.1}, random.dtype));
  call.inputs.emplace("sinCacheT", tensor(table, {0.8, 0.6, -0.96, 0, -0.28}, random.dtype));
  call.attrs.insert({{"do_rotary", 1}, {"rotary_interleaved", draws.between(0, 1)}});
  if (!random.sometimes()) return;
  call.inputs.emplace("positionIdsT", random.integers(DType::int64, {random.batch, random.queries},
                                                      0, positions - 1));
}

}  // namespace

void expect_attention(const AttentionCall& attention, const plan::DeviceProfile& profile) {
  const OperatorCall& call = attention.call;
  std::string trace = call.op + lang::to_json(lang::to_object(call.attrs)) +
                      lang::to_json(lang::to_object(call.tunables));
  for (const auto& [port, input] : call.inputs) {
    trace += ' ' + port + '=' + std::string(to_string(input.dtype())) + format_shape(input.shape());
  }
  SCOPED_TRACE(trace);
  reference::Call judged{call.inputs, call.attrs};
  CallOptions options{
      .attrs = call.attrs, .tunables = call.tunables, .variant = attention.only_variant};
  for (const std::string& port : attention.optional_outputs) {
    judged.output_shapes[port] = {};
    options.outputs[port] = {};
  }
  const auto package = package::find_builtin(call.op);
  const reference::Tensors wanted = reference::find(package->id())(judged);
  const auto runs = harness::run_every_variant(device(), *package, profile, call.inputs, options);

  ASSERT_FALSE(runs.empty());
  for (const auto& [port, want] : wanted) {
    // A float16 query or key may round the other way once prepared, which moves a score by a step.
    const bool is_half = want.dtype() == DType::float16;
    const cases::Tolerance tolerance{.absolute = is_half ? 0x1p-9 : 1e-5,
                                     .relative = is_half ? 0x1p-10 : 1e-6,
                                     .allow_nan = true};
    for (const harness::VariantRun& run : runs) {
      ASSERT_EQ(run.outputs.at(port).shape(), want.shape()) << port;
      EXPECT_EQ(cases::find_mismatch(run.outputs.at(port), want, tolerance).value_or(""), "")
          << port << " of variant " << run.variant_id;
    }
  }
}

AttentionCall random_onnx_attention(Draws& draws, std::int64_t tokens) {
  RandomAttention random(draws, tokens, true);
  AttentionCall attention = random.start("Attention");
  auto& [op, inputs, attrs, tunables, args] = attention.call;
  inputs = {
      {"q", random.operand(random.sometimes(), random.heads, random.queries, random.size)},
      {"k", random.operand(random.sometimes(), random.key_heads, random.keys, random.size)},
      {"v", random.operand(random.sometimes(), random.key_heads, random.keys, random.value_size)}};
  attrs.insert({{"q_num_heads", random.heads},
                {"kv_num_heads", random.key_heads},
                {"is_causal", draws.between(0, 1)}});
  if (random.past > 0) random.add_past(attention, "past_key", "past_value");
  if (random.sometimes()) {
    attention.optional_outputs = {"present_key", "present_value"};
  } else if (random.past == 0 && random.sometimes()) {
    inputs.emplace("nonpad_kv_seqlen",
                   random.integers(DType::int64, {random.batch}, 0, random.keys));
  }
  const std::int64_t total = random.past + random.keys;
  if (random.sometimes()) {
    inputs.emplace("attn_mask", random.mask(random.sometimes() ? draws.between(1, total) : total));
  }
  for (const char* name : {"left_window_size", "right_window_size"}) {
    if (random.sometimes()) attrs.emplace(name, draws.size(tokens) - 1);
  }
  if (random.sometimes()) attrs.emplace("softcap", 1.5);
  if (random.sometimes()) {
    attention.optional_outputs.emplace_back("qk_matmul_output");
    attrs.emplace("qk_matmul_output_mode", draws.between(0, 3));
  }
  return attention;
}

AttentionCall random_multi_head_attention(Draws& draws, std::int64_t tokens) {
  RandomAttention random(draws, tokens, false);
  AttentionCall attention = random.start(multi_head);
  auto& [op, inputs, attrs, tunables, args] = attention.call;
  attrs.insert({{"num_heads", random.heads}, {"unidirectional", draws.between(0, 1)}});
  const std::int64_t packed_operands = draws.between(1, 3);
  if (packed_operands > 1) random.value_size = random.size;
  if (packed_operands == 3) {
    random.keys = random.queries;
    inputs.emplace("queryT",
                   random.sometimes()
                       ? random.floats({random.batch, random.keys, random.heads, 3, random.size})
                       : random.operand(false, 3 * random.heads, random.keys, random.size));
  } else {
    inputs.emplace("queryT", random.operand(false, random.heads, random.queries, random.size));
  }
  if (packed_operands == 2) {
    inputs.emplace("keyT",
                   random.floats({random.batch, random.keys, random.heads, 2, random.size}));
  } else if (packed_operands == 1) {
    const bool by_head = random.sometimes();
    inputs.emplace("keyT", random.operand(by_head, random.heads, random.keys, random.size));
    inputs.emplace("valueT", random.operand(by_head, random.heads, random.keys, random.value_size));
  }
  if (random.past > 0) random.add_past(attention, "pastKeyT", "pastValueT");
  if (random.sometimes()) {
    inputs.emplace("biasT", tensor({random.heads * (2 * random.size + random.value_size)},
                                   {0.5, -0.25, 0.125, 0, -0.5}, random.dtype));
  }
  const std::int64_t total = random.past + random.keys;
  if (random.sometimes()) inputs.emplace("attentionBiasT", random.mask(total));
  if (random.sometimes()) {
    const auto shape = draws.one_of<Shape>(
        {{random.batch}, {random.batch, total}, {random.batch, random.queries, total}});
    inputs.emplace("keyPaddingMaskT",
                   random.integers(DType::int32, shape, 0, shape.size() == 1 ? total : 1));
    // Added to a whole row, the default would round the scores to thousandths.
    attrs.emplace("mask_filter_value", -3.0);
  }
  if (random.sometimes()) attention.optional_outputs = {"presentKeyT", "presentValueT"};
  if (random.sometimes()) attention.optional_outputs.emplace_back("qkT");
  return attention;
}

AttentionCall random_group_query_attention(Draws& draws, std::int64_t tokens) {
  RandomAttention random(draws, tokens, true);
  random.value_size = random.size;
  AttentionCall attention = random.start(group_query);
  auto& [op, inputs, attrs, tunables, args] = attention.call;
  attrs.insert({{"num_heads", random.heads}, {"kv_num_heads", random.key_heads}});
  const bool packed = random.sometimes();
  inputs.emplace("queryT", random.operand(false, random.heads + (packed ? 2 * random.key_heads : 0),
                                          random.queries, random.size));
  for (const char* port : {"keyT", "valueT"}) {
    if (packed) break;
    inputs.emplace(port, random.operand(false, random.key_heads, random.queries, random.size));
  }
  const std::int64_t total = random.past + random.queries;
  inputs.emplace("seqlensKT",
                 random.integers(DType::int32, {random.batch}, random.queries / 2, total - 1));
  if (draws.between(0, 1) == 0) {
    for (const char* port : {"keyCacheT", "valueCacheT"}) {
      inputs.emplace(port, random.operand(true, random.key_heads, total + 3, random.size));
    }
  } else {
    if (random.past > 0) random.add_past(attention, "pastKeyT", "pastValueT");
    if (!random.sometimes()) attention.optional_outputs = {"presentKeyT", "presentValueT"};
  }
  if (random.size > 1 && !random.sometimes()) add_rotation(random, attention.call, draws);
  if (random.sometimes()) {
    inputs.emplace("qNormWeightT", tensor({random.size}, {1, 0.5, -1}, random.dtype));
    inputs.emplace("kNormWeightT", tensor({random.size}, {0.75, -1, 0.5, 1, 1}, random.dtype));
  }
  if (random.sometimes()) inputs.emplace("attentionBiasT", random.mask(total));
  if (random.sometimes() && random.sometimes())
    inputs.emplace("headSinkT", random.floats({random.heads}));
  if (random.sometimes()) attrs.emplace("smooth_softmax", 1);
  if (random.sometimes()) attrs.emplace("softcap", 2.0);
  if (random.sometimes()) {
    attrs.emplace("local_window_size", draws.size(tokens));
  } else if (random.sometimes()) {
    attrs.emplace("causal", 0);
  }
  return attention;
}

}  // namespace wgk::testing
