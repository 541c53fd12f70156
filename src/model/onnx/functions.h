#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include <onnx-ml.pb.h>

#include "model/graph.h"

namespace wgk::model {

[[nodiscard]] inline std::string domain_named(const std::string& domain) {
  return domain.empty() ? "ai.onnx" : domain;
}

/// The functions that a model defines. It must outlive this.
class ModelFunctions {
 public:
  /// Throws Error if one is defined twice.
  explicit ModelFunctions(const onnx::ModelProto& model);

  /// Null if there is none.
  [[nodiscard]] const onnx::FunctionProto* find(const std::string& operator_id,
                                                const std::string& overload) const;

 private:
  std::map<std::pair<std::string, std::string>, const onnx::FunctionProto*> functions_;
};

/// The body that ONNX's specification gives for this node. Null if the build has none.
[[nodiscard]] const onnx::FunctionProto* find_standard_function(const Node& node);

}  // namespace wgk::model
