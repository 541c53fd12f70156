#pragma once

#include <map>
#include <memory>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "core/shape.h"
#include "model/engine.h"

namespace wgk::model::testing {

using NodeAttributes = std::map<std::string, NodeAttribute, std::less<>>;

inline HostTensor integers(const std::vector<std::int64_t>& values) {
  return {Shape{std::ssize(values)}, values};
}

template <typename T>
HostTensor scalar(T value) {
  return {Shape{}, std::vector{value}};
}

inline NodeAttribute integer(std::int64_t value) {
  return {.tensor = scalar(value)};
}

inline NodeAttribute subgraph(Graph graph) {
  return {.kind = NodeAttribute::Kind::graph, .graph = std::make_shared<Graph>(std::move(graph))};
}

/// Multiples of 1/8 from -1 to 1, whose sums and products are exact.
inline HostTensor random_floats(const Shape& shape, unsigned seed) {
  std::mt19937 random(seed);
  HostTensor tensor(DType::float32, shape);
  for (float& element : tensor.elements<float>()) {
    element = static_cast<float>(random() % 17) / 8 - 1;
  }
  return tensor;
}

inline std::vector<float> floats_in(const HostTensor& tensor) {
  return {tensor.elements<float>().begin(), tensor.elements<float>().end()};
}

/// Builds a graph a node at a time. Each method gives the name of the tensor that it adds.
class GraphMaker {
 public:
  /// Graphs that lie in one another need different prefixes.
  explicit GraphMaker(std::string prefix = "t") : prefix_(std::move(prefix)) {}

  std::string input(const std::string& name, DType dtype = DType::float32, int rank = -1) {
    graph.inputs.push_back({name, dtype, {}});
    if (rank >= 0) graph.inputs.back().shape.emplace(rank);
    return name;
  }

  std::string constant(const HostTensor& tensor) {
    return graph.initializers.emplace(new_name(), tensor).first->first;
  }

  /// `type` may begin with a domain.
  std::vector<std::string> node(const std::string& type, std::vector<std::string> inputs,
                                NodeAttributes attributes, std::size_t output_count) {
    const std::size_t dot = type.rfind('.');
    const bool is_onnx = dot == std::string::npos;
    Node& added = graph.nodes.emplace_back(Node{.domain = is_onnx ? "ai.onnx" : type.substr(0, dot),
                                                .type = type.substr(dot + 1),
                                                .opset = is_onnx ? 21 : 1,
                                                .inputs = std::move(inputs),
                                                .attributes = std::move(attributes)});
    while (added.outputs.size() < output_count) added.outputs.push_back(new_name());
    return added.outputs;
  }

  std::string operator()(const std::string& type, std::vector<std::string> inputs,
                         NodeAttributes attributes = {}) {
    return node(type, std::move(inputs), std::move(attributes), 1).front();
  }

  /// Makes `tensor` an output of this name.
  void output(const std::string& name, const std::string& tensor) {
    (*this)("Identity", {tensor});
    graph.nodes.back().outputs = {name};
    graph.outputs.push_back(name);
  }

  Graph graph;

 private:
  std::string new_name() { return prefix_ + std::to_string(count_++); }

  std::string prefix_;
  int count_ = 0;
};

/// What the shared device has warned of.
inline std::vector<std::string>& warnings() {
  static std::vector<std::string> messages;
  return messages;
}

/// One for all tests, so that they share pipelines. It has only WebGPU's default limits.
inline const std::shared_ptr<runtime::Session>& shared_session() {
  static const auto session = std::make_shared<runtime::Session>(
      DeviceOptions{.use_tuning = false,
                    .on_warning = [](std::string_view text) { warnings().emplace_back(text); }},
      gpu::ContextOptions{.default_limits = true});
  return session;
}

inline gpu::Counters counters() {
  return shared_session()->context().counters();
}

/// By default the graph runs as it is written, so that a test knows which nodes there are.
inline std::unique_ptr<Engine> load(const GraphMaker& maker, Packages packages = {},
                                    Optimisation optimisation = Optimisation::none) {
  return std::make_unique<Engine>(
      shared_session(), check_graph("model", maker.graph, std::move(packages)), optimisation);
}

inline std::vector<float> run_for_y(Engine& engine, const Inputs& inputs) {
  return engine.run(inputs).at("y").to_vector<float>();
}

/// The operator of each kernel call that a run makes.
inline std::vector<std::string> calls_of(Engine& engine, const Inputs& inputs) {
  std::vector<std::string> calls;
  const auto note = [&](const Step& step, const plan::Plan& plan, double) {
    calls.insert(calls.end(), plan.passes.size(), step.node.type);
  };
  std::ignore = engine.run(inputs, {.on_call = note});
  return calls;
}

}  // namespace wgk::model::testing
