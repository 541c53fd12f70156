#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "wgk/host_tensor.h"

// A model as plain values, with nothing of protobuf left in it.
namespace wgk::model {

/// What a model needs and wgk does not have.
struct Lacks {
  std::set<std::string> operators;  ///< "ai.onnx.Loop"
  std::set<std::string> types;      ///< "float64", "sequence"
  std::set<std::string> features;   ///< "external data"

  [[nodiscard]] bool empty() const {
    return operators.empty() && types.empty() && features.empty();
  }
};

struct Dimension {
  std::optional<std::int64_t> size;  ///< Unset if the caller chooses it.
  std::string symbol;                ///< "batch"; may be empty.
};

struct GraphInput {
  std::string name;
  DType dtype = DType::float32;
  std::optional<std::vector<Dimension>> shape;  ///< Unset if any rank will do.
};

struct NodeAttribute {
  enum class Kind { numbers, tensor, text, texts };

  Kind kind = Kind::numbers;
  /// Numbers are held as a tensor of rank 0 or 1 too, which keeps an int64 exact.
  std::optional<HostTensor> tensor;
  std::vector<std::string> texts;
};

struct Node {
  std::string name;  ///< May be empty.
  std::string domain;
  std::string type;
  std::int64_t opset = 0;  ///< The version of its domain that the model imports.
  /// Names of tensors. An optional one that is left out has an empty name.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::map<std::string, NodeAttribute, std::less<>> attributes;

  [[nodiscard]] std::string operator_id() const { return domain + "." + type; }
};

struct Graph {
  std::vector<GraphInput> inputs;  ///< One that is also an initializer may be left out of a run.
  std::vector<std::string> outputs;
  std::map<std::string, HostTensor, std::less<>> initializers;
  std::vector<Node> nodes;  ///< In the order in which they run.
  Lacks unread;             ///< Why parts of the file are missing from the members above.
};

/// "node 3 (/encoder/Add)", or "node 3".
[[nodiscard]] inline std::string describe_node(std::size_t position, const std::string& name) {
  return "node " + std::to_string(position) + (name.empty() ? "" : " (" + name + ")");
}

}  // namespace wgk::model
