#include <algorithm>
#include <string>
#include <unordered_map>

#include <fmt/format.h>

#include "model/passes/passes.h"

namespace wgk::model::passes {
namespace {

/// Exporters write a small constant anew for each use, so those are told apart by their elements.
constexpr std::size_t max_compared_bytes = 256;

/// With its length, so that no two lists of parts give the same text.
void append_part(std::string& key, std::string_view part) {
  key.append(std::to_string(part.size())).append(":").append(part);
}

void append_tensor(std::string& key, const HostTensor& tensor) {
  key.append(to_string(tensor.dtype()));
  for (const std::int64_t size : tensor.shape()) key.append("x").append(std::to_string(size));
  key += '=';
  append_part(key, {reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size()});
}

/// Equal for nodes that compute the same.
std::string computation_key(const Editor& editor, const Node& node) {
  std::string key = fmt::format("{}.{}@{}(", node.domain, node.type, node.opset);
  for (const Name& name : node.inputs) {
    const HostTensor* constant = editor.constant(name);
    if (constant && constant->bytes().size() <= max_compared_bytes) {
      append_tensor(key, *constant);
    } else {
      append_part(key, name);
    }
  }
  for (const auto& [name, attribute] : node.attributes) {
    append_part(key += ';', name);
    if (attribute.tensor) append_tensor(key, *attribute.tensor);
    for (const std::string& entry : attribute.texts) append_part(key, entry);
  }
  for (const Name& name : node.outputs) key += name.empty() ? '-' : '+';
  return key;
}

}  // namespace

Rule merge_common_subexpressions() {
  return [seen = std::unordered_map<std::string, const Node*>()](Editor& editor,
                                                                 const Node& node) mutable {
    if (!is_deterministic(node) || output(node).empty()) return false;
    const Node*& twin = seen[computation_key(editor, node)];
    if (!twin || editor.producer(output(*twin)) != twin) {
      twin = &node;
      return false;
    }
    const auto is_exposed = [&](const Name& name) { return editor.is_exposed(name); };
    if (std::ranges::any_of(node.outputs, is_exposed)) return false;
    editor.merge(node, *twin);
    return true;
  };
}

}  // namespace wgk::model::passes
