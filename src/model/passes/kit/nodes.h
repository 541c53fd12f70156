#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/graph.h"
#include "model/passes/kit/size.h"

// Reading and making nodes. A type without a domain, such as "Add", is one of ai.onnx.
// A node may be malformed, so nothing here trusts its arity or the kinds of its attributes.
namespace wgk::model::passes {

using Name = std::string;
using Names = std::vector<Name>;
using NodeAttributes = decltype(Node::attributes);

/// Whether the node may mean something other than its type says today.
[[nodiscard]] bool is_opaque(const Node& node);
[[nodiscard]] bool has_subgraphs(const Node& node);
/// Whether equal inputs give equal outputs.
[[nodiscard]] bool is_deterministic(const Node& node);
/// "Add", "com.microsoft.Gelu"
[[nodiscard]] std::string type_of(const Node& node);
[[nodiscard]] bool is(const Node& node, std::string_view type);

/// Empty if the node leaves it out.
[[nodiscard]] const Name& input(const Node& node, std::size_t position);
[[nodiscard]] const Name& output(const Node& node, std::size_t position = 0);
[[nodiscard]] bool has_one_output(const Node& node);

[[nodiscard]] std::optional<Integers> integers_attribute(const Node& node, std::string_view name);
[[nodiscard]] std::int64_t integer_attribute(const Node& node, std::string_view name,
                                             std::int64_t fallback);
[[nodiscard]] double number_attribute(const Node& node, std::string_view name, double fallback);
[[nodiscard]] std::string text_attribute(const Node& node, std::string_view name,
                                         std::string_view fallback = "");

[[nodiscard]] NodeAttribute integer(std::int64_t value);
[[nodiscard]] NodeAttribute integers(const Integers& values);
[[nodiscard]] NodeAttribute number(double value);
[[nodiscard]] NodeAttribute numbers(const std::vector<double>& values);
[[nodiscard]] NodeAttribute text(std::string value);

/// A node of the latest opset, with no outputs yet.
[[nodiscard]] Node make_node(std::string_view type, Names inputs, NodeAttributes attributes = {});
[[nodiscard]] Node make_cast(const Name& tensor, DType dtype);
[[nodiscard]] Node with_input(Node node, std::size_t position, Name tensor);

[[nodiscard]] HostTensor make_tensor(DType dtype, Shape shape, const std::vector<double>& values);

}  // namespace wgk::model::passes
