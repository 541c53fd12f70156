#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/step.h"
#include "model/value.h"
#include "plan/request.h"
#include "wgk/kernel.h"

namespace wgk::model {

using NamedValues = std::map<std::string, Value, std::less<>>;

/// A node in its package's terms.
struct NodeCall {
  NamedValues inputs;  ///< By port.
  CallOptions options;
  std::map<std::string, Shape, std::less<>> output_views;  ///< By port, for after the call.
};

/// Applies the step's mapping. It reads back only the inputs that become attributes.
[[nodiscard]] NodeCall map_node(const Step& step, const NodeValues& inputs,
                                const lang::Value& group = lang::Value::none());

/// A call that keeps its package's contract, with its outputs described.
struct ResolvedCall {
  plan::Request request;
  std::vector<plan::Slot> ports;  ///< Present inputs, then outputs.

  /// A tensor of the node, and the port that it is.
  struct Link {
    std::size_t position = 0;
    std::size_t port = 0;
    Shape shape;  ///< As the node has it.
  };
  std::vector<Link> inputs;
  std::vector<Link> outputs;
};

/// map_node, then the package's checks and shape rules. Throws Error if the call breaks them.
[[nodiscard]] ResolvedCall resolve_node(const Step& step, const NodeValues& inputs,
                                        const lang::Value& group,
                                        const plan::DeviceProfile& device);

/// For each of `call.outputs`, the position of the input that it is under another shape. Empty
/// unless all are such views.
[[nodiscard]] std::vector<std::size_t> viewed_inputs(const Step& step, const ResolvedCall& call);

}  // namespace wgk::model
