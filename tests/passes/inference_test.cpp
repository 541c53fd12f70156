#include <fmt/format.h>
#include <gtest/gtest.h>

#include "passes/rewriting.h"
#include "wgk/error.h"

namespace wgk::testing {
namespace {

/// Each ? becomes a number from -3 to 3, and each ! one from 1 to 3.
std::string with_numbers(std::string_view form, std::mt19937& engine) {
  std::string text;
  for (const char letter : form) {
    const auto draw = static_cast<int>(engine() % 21);
    text += letter == '?'   ? std::to_string(draw % 7 - 3)
            : letter == '!' ? std::to_string(draw % 3 + 1)
                            : std::string(1, letter);
  }
  return text;
}

bool is_valid(const std::string& text, const NamedSizes& sizes) {
  const model::Graph graph = GraphText::parse(text);
  try {
    return !run_on_host(graph, seeded_inputs(graph, sizes)).empty();
  } catch (const Error&) {
    return false;
  }
}

// The optimised graph computes `sizes` from what was inferred, and the original measures them.
TEST(Inference, GivesTheShapesThatARunFinds) {
  const std::vector<std::string_view> forms{
      "Slice(x, [?], [?], [?], [?])",
      "Slice(x, [?,0], [9999999999,?], [2,?], [!,1])",
      "Slice(x, [0], Gather(Shape(x), [?]), [?])",
      "Slice(x, [-1], [-9999999999999], [?], [-1])",
      "Reshape(x, [0,-1])",
      "Reshape(x, [!,-1,!])",
      "Reshape(x, Concat(Gather(Shape(x), [?,?]), [-1], axis=0))",
      "Flatten(x, axis=?)",
      "Unsqueeze(x, [?,?])",
      "Squeeze(ReduceSum(x, [?]))",
      "Squeeze(x, [?])",
      "ReduceMax(x, [?,?], keepdims=0)",
      "Transpose(x)",
      "Expand(x, [!,1,!,1])",
      "Tile(x, [!,!,!])",
      "Pad(x, [0,?,!,?,0,?])",
      "Concat(x, x, axis=?)",
      "Gather(x, int64[2,1]{0}, axis=?)",
      "GatherND(x, int64[2,!]{0})",
      "Add(x, Transpose(x))",
      "MatMul(x, Transpose(x, perm=[0,2,1]))",
      "Range(Gather(Shape(x), ?), Add(Size(x), ?), !)",
      "Range(?, Gather(Shape(x), ?), 1)",
      "ConstantOfShape(Abs(Div(Sub(Shape(x, start=?, end=?), ?), !)))",
      "ConstantOfShape(Where(Equal(Shape(x), [?,?,?]), [1], Mul(Shape(x), Shape(x))))",
      "Conv(x, f32[!,2,!], strides=[!], dilations=[!], pads=[!,0])",
      "Conv(x, f32[!,2,!], strides=[!], auto_pad=\"SAME_LOWER\")",
      "MaxPool(x, kernel_shape=[!], strides=[!], auto_pad=\"VALID\")",
      "AveragePool(x, kernel_shape=[2], strides=[!], pads=[0,1], ceil_mode=1)",
      "GlobalMaxPool(x)",
      "Resize(x, _, f32[3]{1,!,!.5})",
      "Resize(x, _, _, [!,2,!])"};
  std::mt19937 engine(7);
  for (const std::string_view form : forms) {
    int valid = 0;
    for (int attempt = 0; attempt < 200 && valid < 8; ++attempt) {
      const NamedSizes sizes{{"A", 1 + engine() % 3}, {"C", 1 + engine() % 7}};
      const std::string shape =
          valid % 2 == 0 ? "A,2,C" : fmt::format("{},2,{}", sizes.at("A"), sizes.at("C"));
      const std::string text =
          fmt::format("input x f32[{}] y = {} sizes = Cast(Shape(y), to=1) output sizes y", shape,
                      with_numbers(form, engine));
      if (!is_valid(text, sizes)) continue;
      optimised(text, sizes);
      ++valid;
    }
    EXPECT_GT(valid, 1) << form;
  }
}

}  // namespace
}  // namespace wgk::testing
