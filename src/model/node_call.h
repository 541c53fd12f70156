#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/model.h"
#include "model/value.h"
#include "wgk/kernel.h"

namespace wgk::model {

/// A node's inputs or outputs by position. One that the node leaves out is unset.
using NodeValues = std::vector<std::optional<Value>>;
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

}  // namespace wgk::model
