#include "model/onnx/functions.h"

#include <algorithm>
#include <iterator>
#include <string_view>
#include <vector>

#include "core/fail.h"

namespace wgk::model {
namespace {

/// A ModelProto that has only functions. cmake/onnx_functions.py writes it, and says what the
/// conditions in their metadata mean.
constexpr unsigned char standard_function_bytes[] = {
#include "onnx_functions.inc"
};

const onnx::ModelProto& standard_functions() {
  static const onnx::ModelProto library = [] {
    onnx::ModelProto parsed;
    if (!parsed.ParseFromArray(standard_function_bytes, std::size(standard_function_bytes))) {
      fail("this build's copy of ONNX's functions is damaged");
    }
    return parsed;
  }();
  return library;
}

/// "101" if the second of three is left out.
std::string presence_of(const std::vector<std::string>& names) {
  std::string digits;
  for (const std::string& name : names) digits += name.empty() ? '0' : '1';
  return digits.substr(0, digits.find_last_of('1') + 1);
}

/// As the conditions spell it.
std::string spelling_of(const NodeAttribute& attribute) {
  if (attribute.kind == NodeAttribute::Kind::text) return attribute.texts.front();
  const std::optional<HostTensor>& value = attribute.tensor;
  const bool is_integer = value && value->dtype() == DType::int64 && value->shape().empty();
  return is_integer ? std::to_string(value->elements<std::int64_t>().front()) : "*";
}

bool meets(const Node& node, const onnx::StringStringEntryProto& condition) {
  const std::string& key = condition.key();
  const std::string& wanted = condition.value();
  if (key == "from opset") return node.opset >= std::stoll(wanted);
  if (key == "before opset") return node.opset < std::stoll(wanted);
  if (key == "given inputs") return presence_of(node.inputs) == wanted;
  if (key == "given outputs") return presence_of(node.outputs) == wanted;
  const auto attribute = node.attributes.find(key);
  if (attribute == node.attributes.end()) return wanted.empty();
  return wanted == "*" || (!wanted.empty() && wanted == spelling_of(attribute->second));
}

}  // namespace

ModelFunctions::ModelFunctions(const onnx::ModelProto& model) {
  for (const onnx::FunctionProto& function : model.functions()) {
    const std::string id = domain_named(function.domain()) + "." + function.name();
    if (!functions_.emplace(std::pair(id, function.overload()), &function).second) {
      fail("function {} is defined twice", id);
    }
  }
}

const onnx::FunctionProto* ModelFunctions::find(const std::string& operator_id,
                                                const std::string& overload) const {
  const auto found = functions_.find({operator_id, overload});
  return found == functions_.end() ? nullptr : found->second;
}

const onnx::FunctionProto* find_standard_function(const Node& node) {
  for (const onnx::FunctionProto& function : standard_functions().functions()) {
    if (function.name() != node.type || domain_named(function.domain()) != node.domain) continue;
    const auto is_met = [&](const auto& condition) { return meets(node, condition); };
    if (std::ranges::all_of(function.metadata_props(), is_met)) return &function;
  }
  return nullptr;
}

}  // namespace wgk::model
