#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/dtype.h"
#include "core/shape.h"
#include "model/passes/kit/nodes.h"

// Graphs for tests, written as text:
//
//   input x f32[B,4]
//   a, b = Split(Add(MatMul(x, f32[4,6]), 0.5), axis=-1, num_outputs=2)
//   output a b
//
// An operand is a name, a call, `_` for none, or a constant: 0.5 (float32, or float16 as 0.5h),
// 3 and [1,2] (int64), f32[4,6] (random) or bool[2]{0,1}. An attribute may also be "text" or a
// {graph}. `opset 11` applies to the lines that follow it.
namespace wgk::testing {

/// Floats are in (-1, 1), bools mostly true, and integers from 0 to 2.
inline HostTensor seeded_tensor(DType dtype, const Shape& shape, std::mt19937& engine) {
  std::vector<double> values(static_cast<std::size_t>(element_count(shape)));
  for (double& value : values) {
    const auto draw = static_cast<double>(engine() % 2001);
    value = is_floating(dtype) ? (draw - 1000.25) / 1024 : std::fmod(draw, 3);
    if (dtype == DType::boolean) value = std::min(value, 1.0);
  }
  return model::passes::make_tensor(dtype, shape, values);
}

class GraphText {
 public:
  [[nodiscard]] static model::Graph parse(std::string_view text) { return GraphText(text).graph(); }

 private:
  using Name = std::string;

  explicit GraphText(std::string_view text) : rest_(text) {}

  char peek() {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \n,")));
    return rest_.empty() ? '\0' : rest_.front();
  }

  bool take(char sign) {
    if (peek() != sign) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string word() {
    peek();
    const std::string found(rest_.substr(0, rest_.find_first_of(" \n,()[]{}=\"")));
    if (found.empty()) throw std::invalid_argument("no word at: " + std::string(rest_));
    rest_.remove_prefix(found.size());
    return found;
  }

  std::vector<std::string> words_until(char end) {
    std::vector<std::string> words;
    while (!take(end)) words.push_back(word());
    return words;
  }

  static DType dtype_named(const std::string& name) {
    return name == "f32" ? DType::float32 : name == "f16" ? DType::float16 : parse_dtype(name);
  }

  static bool is_number(const std::string& text) {
    return text.find_first_of("-0123456789") == 0 || text == "inf";
  }

  Shape integers() {
    Shape values;
    for (const std::string& entry : words_until(']')) values.push_back(std::stoll(entry));
    return values;
  }

  /// `first` is the word that begins it, or empty before a list.
  HostTensor constant(const std::string& first) {
    using model::passes::make_tensor;
    if (is_number(first)) {
      if (first.find_first_of(".ei") == std::string::npos)
        return {Shape(), Shape{std::stoll(first)}};
      return make_tensor(first.ends_with('h') ? DType::float16 : DType::float32, {},
                         {std::stod(first)});
    }
    take('[');
    const Shape listed = integers();
    if (first.empty()) return {{std::ssize(listed)}, listed};
    if (!take('{')) return seeded_tensor(dtype_named(first), listed, engine_);
    const std::vector<std::string> entries = words_until('}');
    std::vector<double> values(static_cast<std::size_t>(element_count(listed)));
    for (std::size_t index = 0; index < values.size(); ++index) {
      values[index] = std::stod(entries[index % entries.size()]);
    }
    return make_tensor(dtype_named(first), listed, values);
  }

  model::NodeAttribute attribute() {
    using Kind = model::NodeAttribute::Kind;
    if (take('{')) return {.kind = Kind::graph, .graph = std::make_shared<model::Graph>(graph())};
    if (take('"')) return model::passes::text(words_until('"').at(0));
    const std::string first = peek() == '[' ? "" : word();
    const bool is_tensor = !first.empty() && !is_number(first);
    return {.kind = is_tensor ? Kind::tensor : Kind::numbers, .tensor = constant(first)};
  }

  Name operand(model::Graph& graph, const std::string& first, std::vector<Name> names = {}) {
    if (names.empty()) names = {"t" + std::to_string(count_++)};
    if (!is_number(first) && take('(')) {
      model::Node node = model::passes::make_node(first, {});
      if (node.domain == "ai.onnx") node.opset = opset_;
      while (!take(')')) {
        const std::string next = peek() == '[' ? "" : word();
        if (take('=')) {
          node.attributes[next] = attribute();
        } else {
          node.inputs.push_back(operand(graph, next));
        }
      }
      node.outputs = names;
      graph.nodes.push_back(std::move(node));
    } else if (first.empty() || is_number(first) || first == "f32" || first == "f16" ||
               find_dtype(first)) {
      graph.initializers.emplace(names.front(), constant(first));
    } else {
      return first == "_" ? "" : first;
    }
    return names.front();
  }

  void declare_input(model::Graph& graph) {
    model::GraphInput& input = graph.inputs.emplace_back();
    input.name = word();
    input.dtype = dtype_named(word());
    if (!take('[')) return;
    input.shape.emplace();
    for (const std::string& size : words_until(']')) {
      input.shape->push_back(is_number(size) ? model::Dimension{std::stoll(size), ""}
                                             : model::Dimension{std::nullopt, size});
    }
  }

  model::Graph graph() {
    model::Graph graph;
    for (std::string first = word(); first != "output"; first = word()) {
      if (first == "input") {
        declare_input(graph);
      } else if (first == "opset") {
        opset_ = std::stoll(word());
      } else {
        std::vector<Name> names = words_until('=');
        names.insert(names.begin(), first);
        operand(graph, peek() == '[' ? "" : word(), names);
      }
    }
    while (peek() != '\0' && !take('}')) graph.outputs.push_back(word());
    return graph;
  }

  std::string_view rest_;
  std::mt19937 engine_{1};
  std::int64_t opset_ = 23;
  int count_ = 0;
};

using NamedTensors = std::map<std::string, HostTensor, std::less<>>;
using NamedSizes = std::map<std::string, std::int64_t>;

/// A symbol that `sizes` lacks is 2, 3, 4 and so on in the order in which they come.
inline NamedTensors seeded_inputs(const model::Graph& graph, NamedSizes sizes = {}) {
  std::mt19937 engine(2);
  NamedTensors inputs;
  std::int64_t next = 2;
  for (const model::GraphInput& input : graph.inputs) {
    Shape shape;
    for (const auto& [size, symbol] : input.shape.value()) {
      if (!size && !sizes.contains(symbol)) sizes[symbol] = next++;
      shape.push_back(size ? *size : sizes[symbol]);
    }
    inputs.emplace(input.name, seeded_tensor(input.dtype, shape, engine));
  }
  return inputs;
}

}  // namespace wgk::testing
