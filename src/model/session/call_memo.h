#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/node_call.h"
#include "model/session/planned_call.h"
#include "runtime/call_key.h"

namespace wgk::model {

/// What a step does with inputs of some types and shapes.
struct Treatment {
  enum class Kind {
    view,     ///< Each output is an input under another shape.
    folded,   ///< The outputs are small constants, computed on the host.
    derived,  ///< The outputs are constants, computed on the GPU.
    kernel,   ///< A kernel runs in every run.
  };

  Kind kind = Kind::kernel;
  ResolvedCall resolved;
  std::vector<std::size_t> viewed_inputs;
  NodeValues folded;
  std::shared_ptr<PlannedCall> call;
  std::string key;  ///< Set for `derived`: equal only for treatments that do the same.
};

/// Works each distinct call out once, for all the layers and plans of a model.
class CallMemo {
 public:
  explicit CallMemo(const plan::DeviceProfile& device) : device_(device) {}

  /// The step's `host_inputs` must have elements. Throws Error if the call breaks its contract.
  [[nodiscard]] std::shared_ptr<const Treatment> treat(const Step& step, const NodeValues& inputs,
                                                       const lang::Value& group);

 private:
  const plan::DeviceProfile& device_;
  runtime::CallKey key_;
  std::unordered_map<std::string, std::shared_ptr<const Treatment>> known_;
};

/// Whether the node's outputs follow from its inputs' shapes alone.
[[nodiscard]] bool reads_only_shapes(const Node& node);

}  // namespace wgk::model
