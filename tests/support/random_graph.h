#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <fmt/format.h>

namespace wgk::testing {

/// The text of a graph on tensors of shape [B, S, 4], made of the patterns that the passes look for
/// and of near misses, with tensors shared between them and given out at random. Every step is
/// smooth and grows little, so that rounding stays small.
inline std::string random_graph_text(std::uint32_t seed, int steps) {
  // {0} and {1} are earlier tensors, and {2} is a prefix for new ones. A step with several lines
  // leaves its first, {2}a, for others to read.
  static const std::vector<std::string> forms{
      "Add({0}, {1})",
      "Sub({0}, {1})",
      "Mul(Tanh({0}), {1})",
      "Add(f32[4], {0})",
      "Mul({0}, f32[4])",
      "Add({0}, f32[1,1,1])",
      "Mul({0}, 0.5)",
      "Div({0}, -2.0)",
      "Mul(1.0, {0})",
      "Neg({0})",
      "Relu({0})",
      "Sigmoid({0})",
      "Erf({0})",
      "Clip({0}, -0.25, 0.5)",
      "LeakyRelu({0}, alpha=0.3)",
      "Max({0}, {1}, 0.1)",
      "Where(Less({0}, {1}), {0}, {1})",
      "Identity({0})",
      "Cast({0}, to=1)",
      "Softmax({0}, axis=1)",
      "MatMul({0}, f32[4,4])",
      "MatMul({0}, Transpose(f32[4,4]))",
      "Mul({0}, Sigmoid({0}))",
      "Mul({0}, Sigmoid({1}))",
      "Add({0}, ReduceMean({1}, [1]))",
      "Reshape({0}, Shape({1}))",
      "Expand(ReduceMax({0}, [0]), Shape({1}))",
      "LayerNormalization({0}, f32[4], f32[4], epsilon=0.5)",
      "RMSNormalization({0}, f32[4], epsilon=0.5)",
      "Slice({0}, [-1], [-99], [2], [-1])",
      "Transpose(Transpose({0}, perm=[1,2,0]), perm=[2,0,1])",
      "Transpose(Relu(Conv(Transpose({0}, perm=[0,2,1]), f32[4,4,3], pads=[1,1])), perm=[0,2,1])",
      "Reshape(Gemm(Reshape({0}, [-1,4]), f32[4,4], f32[4], transB=1), Shape({1}))",
      "Mul(Tanh(MatMul({0}, f32[4,4])), MatMul({1}, f32[4,4]))",
      "MatMul(Softmax(MatMul({0}, Transpose({1}, perm=[0,2,1]))), {1})",
      "{2}a = Add(MatMul({0}, f32[4,4]), {1})\n{2} = Relu({2}a)",
      "{2}a = Add(Erf(Div({0}, 1.4142135)), 1.0)\n{2} = Mul(Mul({2}a, {0}), 0.5)",
      R"step({2}a = Sub({0}, ReduceMean({0}, [-1]))
         {2} = Div({2}a, Sqrt(Add(ReduceMean(Mul({2}a, {2}a), [2]), 0.5))))step",
      R"step({2}a = MatMul({0}, f32[4,4])
         {2}q = Transpose(Reshape({2}a, [0,0,2,2]), perm=[0,2,1,3])
         {2}k = Transpose(Reshape(MatMul({0}, f32[4,4]), [0,0,2,2]), perm=[0,2,3,1])
         {2}v = Transpose(Reshape(MatMul({1}, f32[4,4]), [0,0,2,2]), perm=[0,2,1,3])
         {2}y = MatMul(Softmax(Mul(MatMul({2}q, {2}k), 0.25)), {2}v)
         {2} = Reshape(Transpose({2}y, perm=[0,2,1,3]), Shape({0})))step"};

  std::mt19937 engine(seed);
  std::vector<std::string> tensors{"x", "y"};
  const auto recent = [&] {
    const std::size_t reach = engine() % 3 == 0 ? tensors.size() : 1;
    return tensors[tensors.size() - 1 - engine() % reach];
  };
  std::string text = "input x f32[B,S,4]\ninput y f32[B,S,4]\n";
  std::string outputs;
  for (int step = 0; step < steps; ++step) {
    const std::string& form = forms[engine() % forms.size()];
    const std::string name = fmt::format("n{}", step);
    const std::string first = recent();
    const bool has_lines = form.starts_with("{2}");
    text +=
        fmt::format(fmt::runtime(has_lines ? form : "{2} = " + form), first, recent(), name) + "\n";
    if (has_lines) tensors.push_back(name + "a");
    tensors.push_back(name);
    if (step + 1 == steps || engine() % 5 == 0) outputs += " " + name;
  }
  return text + "output" + outputs;
}

}  // namespace wgk::testing
