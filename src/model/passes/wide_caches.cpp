#include "model/passes/passes.h"

// A model converted to float16 may keep its cache in float32, and so convert all of it twice for
// each token. Attending in float32 converts only the new tokens.
namespace wgk::model::passes {

bool attend_in_dtype_of_cache(Editor& editor, const Node& node) {
  constexpr std::size_t first_past = 3;
  if (!is(node, "com.microsoft.GroupQueryAttention") || node.outputs.size() != 3 ||
      editor.facts(output(node)).dtype != DType::float16) {
    return false;
  }
  Node wide = node;
  std::vector<const Node*> widenings;
  for (const std::size_t index : {0, 1}) {
    const Node* narrowing = editor.producer(input(node, first_past + index), "Cast");
    const Name& present = output(node, 1 + index);
    const Node* widening =
        editor.is_read_once(present) ? *editor.readers(present).begin() : nullptr;
    if (!narrowing || editor.facts(input(*narrowing, 0)).dtype != DType::float32 || !widening ||
        !is(*widening, "Cast") || editor.facts(output(*widening)).dtype != DType::float32) {
      return false;
    }
    wide.inputs[first_past + index] = input(*narrowing, 0);
    widenings.push_back(widening);
  }
  for (Name& name : wide.inputs) {
    if (editor.facts(name).dtype == DType::float16)
      name = editor.add(make_cast(name, DType::float32));
  }
  const Names results = editor.add_with_outputs(std::move(wide), 3);
  for (const std::size_t index : {0, 1}) editor.forward(*widenings[index], results[1 + index]);
  Node result = make_cast(results[0], DType::float16);
  result.outputs = {output(node)};
  editor.replace(std::vector{&node}, std::move(result));
  return true;
}

}  // namespace wgk::model::passes
