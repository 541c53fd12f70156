#include <fmt/format.h>
#include <gmock/gmock.h>

#include "passes/rewriting.h"

namespace wgk::testing {
namespace {

constexpr const char* encoder = R"(
    input x f32[B,S,8] input mask f32[B,1,1,S]
    split = Concat(Slice(Shape(x), [0], [2]), [-1,4], axis=0)
    q = Transpose(Reshape(Add(f32[8], MatMul(x, f32[8,8])), split), perm=[0,2,1,3])
    k = Transpose(Reshape(MatMul(x, f32[8,8]), split), perm=[0,2,3,1])
    v = Transpose(Reshape(Add(MatMul(x, f32[8,8]), f32[8]), split), perm=[0,2,1,3])
    p = Softmax(Add(Div(MatMul(q, k), 2.0), mask))
    c = Transpose(MatMul(p, v), perm=[0,2,1,3])
    y = Add(MatMul(Reshape(c, Concat(Slice(Shape(c), [0], [2]), [8], axis=0)), f32[8,8]), x)
    output y)";
constexpr const char* packed = "FusedMatMul MultiHeadAttention FusedMatMul";

std::string with_scores(std::string_view scores) {
  return changed(encoder, "Add(Div(MatMul(q, k), 2.0), mask)", scores);
}

bool has_attention(const std::string& text, const NamedSizes& sizes = {}) {
  return work_after(text, sizes).find("Attention") != std::string::npos;
}

TEST(AttentionPatterns, OfAnEncoderTakeThreeDispatches) {
  EXPECT_EQ(work_after(encoder), packed);
  EXPECT_EQ(work_after(encoder, {{"B", 1}, {"S", 1}}), packed);
  EXPECT_EQ(work_after(with_scores("MatMul(q, k)")), packed);
  EXPECT_EQ(work_after(with_scores("Add(mask, MatMul(Mul(q, 0.5), Mul(k, 0.25)))")), packed);
  EXPECT_EQ(work_after(changed(encoder, "Add(f32[8], MatMul(x, f32[8,8]))",
                               "Mul(MatMul(x, f32[8,8]), 0.5)")),
            packed);
  EXPECT_EQ(
      work_after(changed(encoder, "MatMul(p, v)", "MatMul(Where(IsNaN(p), f32[1]{0}, p), v)")),
      packed);
}

TEST(AttentionPatterns, TakeMasksOfEachKind) {
  const auto work_on_three = [](std::string_view scores) {
    return work_after(changed(with_scores(scores), ",S", ",3"));
  };
  EXPECT_EQ(work_on_three("Add(Add(MatMul(q, k), f32[2,3,3]), mask)"),
            std::string("Add ") + packed);
  EXPECT_EQ(work_on_three("Where(bool[3,3]{0,1}, MatMul(q, k), -1e30)"), packed);
  EXPECT_EQ(work_after(with_scores("Where(Less(mask, -0.5), -1e30, MatMul(q, k))")),
            std::string("(Less Where) ") + packed);
  const std::string full =
      "Concat(Slice(Shape(x), [0], [1]), [1], Slice(Shape(x), [1], [2]), [1], axis=0)";
  EXPECT_EQ(work_after(with_scores("Add(MatMul(q, k), Where(Expand(Less(mask, 0.9), " + full +
                                   "), 0.0, -inf))")),
            std::string("Less ") + packed);
}

TEST(AttentionPatterns, DropAMaskThatHidesNothing) {
  const model::Graph graph = optimised(with_scores(R"(Add(MatMul(q, k), Where(Expand(
      GreaterOrEqual(Unsqueeze(Range(0, Gather(Shape(x), 1), 1), [1]), 0), Gather(Shape(x), [1,1])), 0.0, -1e30)))"));
  ASSERT_EQ(graph.nodes.size(), 3);
  EXPECT_EQ(graph.nodes[1].inputs.size(), 1);
}

TEST(AttentionPatterns, ReadAMaskWithoutLookingItUp) {
  const std::string text =
      changed(with_scores("Add(MatMul(q, k), Where(looked_up, 0.0, -1e30))"), "split =", R"(
      input kept int64[B,S]
      rows = Unsqueeze(Range(0, Gather(Shape(x), 0), 1), [1,2,3])
      places = Add(Unsqueeze(Range(0, Gather(Shape(kept), 1), 1), [0,1,2]), Mul(rows, Gather(Shape(kept), [1])))
      looked_up = Reshape(Gather(Flatten(Cast(kept, to=9), axis=2), places), Shape(places))
      split =)");
  EXPECT_EQ(work_after(text, {{"S", 7}}), std::string("(Cast Where) ") + packed);
  EXPECT_EQ(work_after(changed(text, "Gather(Shape(kept), [1])", "[1]"), {{"S", 7}}),
            std::string("Cast Gather Where ") + packed);
}

TEST(AttentionPatterns, TakeAMaskThatTurnsOutToHaveOneColumn) {
  const std::string text = changed(encoder, "mask f32[B,1,1,S]", "mask f32[B,1,S,T]");
  EXPECT_EQ(work_after(text, {{"T", 1}}), packed);
  const std::string apart = changed(text, "Reshape(MatMul(x,", "Reshape(MatMul(Exp(x),");
  EXPECT_TRUE(has_attention(apart, {{"T", 1}}));
  const std::string expanded = "2.0), Expand(mask, Slice(Shape(x), [1], [2])))";
  EXPECT_TRUE(has_attention(changed(apart, "2.0), mask)", expanded), {{"T", 1}}));
}

TEST(AttentionPatterns, KeepTheWindowAndTheShortMaskOfAnAttentionNode) {
  const auto work = [](std::string_view rest) {
    return work_after(fmt::format(R"(
        opset 25 input x f32[B,S,8]
        y = Attention(MatMul(x, f32[8,8]), MatMul(x, f32[8,8]), MatMul(x, f32[8,8]), {},
                      q_num_heads=2, kv_num_heads=2)
        output y)",
                                  rest));
  };
  EXPECT_EQ(work("left_window_size=-1"), "FusedMatMul MultiHeadAttention");
  EXPECT_EQ(work("left_window_size=0"), "MatMul MatMul MatMul Attention");
  EXPECT_EQ(work("right_window_size=0"), "MatMul MatMul MatMul Attention");
  EXPECT_EQ(work("f32[1,1]"), "MatMul MatMul MatMul Attention");
  EXPECT_EQ(work("f32[1,2]"), "MatMul MatMul MatMul Attention");
}

TEST(AttentionPatterns, TakeACapOnTheScores) {
  EXPECT_EQ(work_after(with_scores("Add(Mul(Tanh(Div(Mul(MatMul(q, k), 3.0), 2.0)), 2.0), mask)")),
            "FusedMatMul GroupQueryAttention FusedMatMul");
  EXPECT_FALSE(has_attention(with_scores("Tanh(Add(MatMul(q, k), mask))")));
}

TEST(AttentionPatterns, NearMissesStay) {
  EXPECT_FALSE(has_attention(with_scores("Mul(Add(MatMul(q, k), mask), 0.5)")));
  EXPECT_FALSE(has_attention(with_scores("Where(bool[3,3]{0,1}, MatMul(q, k), -1.0)")));
  EXPECT_FALSE(has_attention(with_scores("Add(MatMul(q, k), f32[3,1])")));
  EXPECT_FALSE(has_attention(with_scores("MatMul(q, k), axis=2")));
  EXPECT_FALSE(has_attention(changed(encoder, "p = ", "opset 11 p = ")));
  EXPECT_FALSE(has_attention(changed(encoder, "output y", "output y p")));
  EXPECT_FALSE(
      has_attention(changed(encoder, "MatMul(p, v)", "MatMul(Where(IsNaN(p), 1.0, p), v)")));
}

TEST(AttentionPatterns, KeepProjectionsOfDifferentInputsApart) {
  const std::string cross = changed(encoder, "Reshape(MatMul(x,", "Reshape(MatMul(Exp(x),");
  EXPECT_EQ(work_after(cross), "FusedMatMul Exp MatMul FusedMatMul Expand Attention FusedMatMul");
}

TEST(AttentionPatterns, MergeQuantisedProjections) {
  std::string text = changed(encoder, "split =", "n, s, z = DynamicQuantizeLinear(x) split =");
  text = changed(text, "Add(f32[8], MatMul(x, f32[8,8]))", "MatMul(x, f32[8,8])");
  text = changed(text, "Add(MatMul(x, f32[8,8]), f32[8])", "MatMul(x, f32[8,8])");
  text = changed(
      text, "MatMul(x, f32[8,8])",
      "Add(f32[8], Mul(Cast(MatMulInteger(n, int8[8,8], z, int8[8]), to=1), Mul(s, f32[])))");
  EXPECT_EQ(
      work_after(text),
      "DynamicQuantizeLinear MatMulInteger (Mul Cast Mul Add) MultiHeadAttention FusedMatMul");
}

TEST(AttentionPatterns, WithHeadsMergedIntoTheBatch) {
  EXPECT_EQ(work_after(R"(
      input x f32[B,5,8] input mask f32[B,1,5,5]
      q = Reshape(Transpose(Reshape(MatMul(x, f32[8,8]), [0,5,2,4]), perm=[0,2,1,3]), [-1,5,4])
      k = Reshape(Transpose(Reshape(MatMul(x, f32[8,8]), [0,5,2,4]), perm=[0,2,1,3]), [-1,5,4])
      v = Reshape(Transpose(Reshape(MatMul(x, f32[8,8]), [0,5,2,4]), perm=[0,2,1,3]), [-1,5,4])
      s = Add(Reshape(MatMul(q, Transpose(k, perm=[0,2,1])), [-1,2,5,5]), mask)
      c = Reshape(MatMul(Softmax(Reshape(s, [-1,5,5])), v), [-1,2,5,4])
      y = Reshape(Transpose(c, perm=[0,2,1,3]), [0,5,8])
      output y)"),
            "FusedMatMul MultiHeadAttention");
  EXPECT_EQ(work_after(R"(
      input q f32[B,S,4] input k f32[B,4,T] input v f32[B,T,6] input mask f32[B,S,T]
      y = MatMul(Softmax(Add(MatMul(q, k), mask)), v)
      output y)"),
            "Transpose Expand Attention");
}

TEST(AttentionPatterns, WithOperandsPickedFromOneProjection) {
  const std::string text = R"(
      input x f32[B,S,8]
      all = Transpose(Reshape(MatMul(x, f32[8,24]), [0,0,3,2,4]), perm=[2,0,3,1,4])
      a, b, c = Split(all, [1,1,1])
      p = Softmax(MatMul(Squeeze(a, [0]), Transpose(Gather(all, 1), perm=[0,1,3,2])))
      y = Reshape(Transpose(MatMul(p, Squeeze(c, [0])), perm=[0,2,1,3]), [0,0,8])
      output y)";
  EXPECT_EQ(work_after(text), "MatMul MultiHeadAttention");
  EXPECT_EQ(work_after(changed(text, "Squeeze(a", "Squeeze(b")), "MatMul Gather Gather Attention");
}

constexpr const char* decoder = R"(
    input x f32[B,S,8] input angles f32[A,S,2] input mask f32[B,1,S,T]
    input old_k f32[B,2,P,4] input old_v f32[B,2,P,4]
    cos = Unsqueeze(Cos(Concat(angles, angles, axis=-1)), [1])
    sin = Unsqueeze(Sin(Concat(angles, angles, axis=-1)), [1])
    q = Transpose(Reshape(MatMul(x, f32[8,16]), [0,0,4,4]), perm=[0,2,1,3])
    k = Transpose(Reshape(MatMul(x, f32[8,8]), [0,0,2,4]), perm=[0,2,1,3])
    v = Transpose(Reshape(MatMul(x, f32[8,8]), [0,0,2,4]), perm=[0,2,1,3])
    rq = Add(Mul(q, cos), Mul(Concat(Neg(Slice(q, [2], [99], [3])), Slice(q, [0], [2], [3]), axis=-1), sin))
    rk = Add(Mul(k, cos), Mul(Concat(Neg(Slice(k, [2], [99], [3])), Slice(k, [0], [2], [3]), axis=-1), sin))
    new_k = Concat(old_k, rk, axis=-2)
    new_v = Concat(old_v, v, axis=-2)
    wide = Concat(Slice(Shape(new_k), [0], [1]), [4], Slice(Shape(new_k), [2], [4]), axis=0)
    all_k = Reshape(Expand(Unsqueeze(new_k, [2]), [1,1,2,1,1]), wide)
    all_v = Reshape(Expand(Unsqueeze(new_v, [2]), [1,1,2,1,1]), [0,4,-1,4])
    p = Softmax(Add(Mul(MatMul(rq, Transpose(all_k, perm=[0,1,3,2])), 0.5), mask))
    y = Reshape(Transpose(MatMul(p, all_v), perm=[0,2,1,3]), [0,0,-1])
    output y new_k new_v)";

NamedSizes decoder_sizes() {
  return {{"B", 2}, {"A", 2}, {"S", 3}, {"P", 2}, {"T", 5}};
}

TEST(AttentionPatterns, OfADecoderRotateAndExtendTheCacheInOneNode) {
  for (const NamedSizes& sizes : {decoder_sizes(),
                                  {{"B", 2}, {"A", 1}, {"S", 3}, {"P", 0}, {"T", 3}},
                                  {{"B", 1}, {"A", 1}, {"S", 1}, {"P", 4}, {"T", 5}},
                                  {{"B", 1}, {"A", 1}, {"S", 1}, {"P", 4}, {"T", 1}}}) {
    EXPECT_EQ(work_after(decoder, sizes), "Cos Sin FusedMatMul GroupQueryAttention");
  }
}

TEST(AttentionPatterns, OfADecoderRotateTheStartOfEachHead) {
  std::string text = changed(decoder, "f32[A,S,2]", "f32[A,S,1]");
  for (const std::string x : {"q", "k"}) {
    text = changed(text, fmt::format("r{0} = Add(Mul({0},", x),
                   fmt::format("s{0} = Slice({0}, [0], [2], [3]) t{0}s = Add(Mul(s{0},", x));
    text = changed(
        text,
        fmt::format("Neg(Slice({0}, [2], [99], [3])), Slice({0}, [0], [2], [3]), axis=-1), sin))",
                    x),
        fmt::format("Neg(Slice(s{0}, [1], [2], [3])), Slice(s{0}, [0], [1], [3]), axis=-1), sin)) "
                    "r{0} = Concat(t{0}s, Slice({0}, [2], [4], [3]), axis=3)",
                    x));
  }
  EXPECT_EQ(work_after(text, decoder_sizes()), "Cos Sin FusedMatMul GroupQueryAttention");
}

TEST(AttentionPatterns, OfAFloat16DecoderLeaveAFloat32CacheAsItIs) {
  const model::Graph before = GraphText::parse(R"(
      input x f16[B,S,4] input old_k f32[B,1,P,4] input old_v f32[B,1,P,4]
      h = Transpose(Reshape(x, [0,0,1,4]), perm=[0,2,1,3])
      k = Concat(Cast(old_k, to=10), h, axis=2)
      new_k = Cast(k, to=1)
      v = Concat(Cast(old_v, to=10), h, axis=2)
      y = MatMul(Softmax(MatMul(h, Transpose(k, perm=[0,1,3,2]))), v)
      new_v = Cast(v, to=1)
      output y new_k new_v)");
  const model::Graph after = model::passes::optimise(before, {});
  EXPECT_EQ(work_of(after), "Cast GroupQueryAttention Cast Transpose");
  const NamedTensors inputs = seeded_inputs(before);
  const std::vector<HostTensor> want = run_on_host(before, inputs);
  const std::vector<HostTensor> got = run_on_host(after, inputs);
  for (const std::size_t position : {0, 1, 2})
    expect_close(got[position], want[position], DType::float16);
}

TEST(AttentionPatterns, OfADecoderSkipTheKeysThatACausalMaskHides) {
  const auto attention_under = [](std::string_view mask, std::string_view offset = "past") {
    const std::string lines = fmt::format(R"(
        past = Gather(Shape(old_k), 2)
        tokens = Gather(Shape(x), 1)
        rows = Unsqueeze(Add(Range(0, tokens, 1), {}), [0,1,3])
        seen = LessOrEqual(Unsqueeze(Range(0, Add(past, tokens), 1), [0,1,2]), rows)
        hiding = {}
        cos =)",
                                          offset, mask);
    const model::Graph graph = optimised(
        changed(changed(decoder, "cos =", lines), "0.5), mask", "0.5), hiding"), decoder_sizes());
    const model::Node& node = graph.nodes.back();
    return fmt::format("causal {}, {}", model::passes::integer_attribute(node, "causal", -1),
                       model::passes::input(node, 10).empty() ? "no mask" : "mask");
  };
  EXPECT_EQ(attention_under("Where(seen, 0.0, -1e30)"), "causal 1, no mask");
  EXPECT_EQ(attention_under("Where(And(seen, Less(mask, 2.0)), 0.0, -inf)"), "causal 1, mask");
  EXPECT_EQ(attention_under("Where(And(seen, Less(mask, -0.9)), 0.0, -1e30)"), "causal 0, mask");
  EXPECT_EQ(attention_under("Where(Or(seen, Less(mask, 0.0)), 0.0, -inf)"), "causal 0, mask");
  EXPECT_EQ(attention_under("Where(seen, 0.0, -1.0)"), "causal 0, mask");
  EXPECT_EQ(attention_under("Where(seen, 0.0, -inf)", "Add(past, 1)"), "causal 0, mask");
}

TEST(AttentionPatterns, OfADecoderTakeAMaskCutFromATriangle) {
  const std::string text = changed(
      changed(decoder, "cos =", R"(
      total = Add(Gather(Shape(old_k), [2]), Gather(Shape(x), [1]))
      rows = Slice(Trilu(bool[1,1,8,8]{1}, upper=0), Sub(total, Gather(Shape(x), [1])), total, [2])
      cos =)"),
      "Mul(MatMul(rq, Transpose(all_k, perm=[0,1,3,2])), 0.5)",
      "Where(Slice(rows, [0], total, [3]), MatMul(rq, Transpose(all_k, perm=[0,1,3,2])), -3e38)");
  EXPECT_EQ(work_after(text, decoder_sizes()), "Cos Sin Add FusedMatMul GroupQueryAttention");
}

TEST(AttentionPatterns, OfADecoderKeepWhatDiffers) {
  using ::testing::HasSubstr;
  const auto work = [&](std::string_view from, std::string_view to) {
    return work_after(changed(decoder, from, to), decoder_sizes());
  };
  EXPECT_THAT(work("Cos(Concat(angles, angles", "Cos(Concat(angles, Neg(angles)"),
              HasSubstr("Slice"));
  EXPECT_THAT(work("Neg(Slice(q, [2], [99]", "Neg(Slice(q, [1], [3]"), HasSubstr("Slice"));
  EXPECT_THAT(work("[2]), [1,1,2,1,1]", "[1]), [1,2,1,1,1]"), HasSubstr("Expand"));
  EXPECT_THAT(work("output y", "m = Exp(new_k) output y m"),
              HasSubstr("Concat Concat Expand Attention"));
}

}  // namespace
}  // namespace wgk::testing
