#include <numbers>

#include "model/passes/kit/match.h"
#include "model/passes/passes.h"

namespace wgk::model::passes {
namespace {

bool compares_with_zero(const Editor& editor, const Name& condition, std::string_view type,
                        const Name& tensor) {
  const Node* comparison = editor.producer(condition, type);
  return comparison != nullptr && input(*comparison, 0) == tensor &&
         scalar(editor, input(*comparison, 1)) == 0.0;
}

bool is_half_turn(const Editor& editor, const Name& tensor, std::string_view type,
                  const Name& angle) {
  const Node* turn = editor.producer(tensor, type);
  return turn != nullptr && input(*turn, 0) == angle &&
         is_near(scalar(editor, input(*turn, 1)).value_or(0), std::numbers::pi,
                 editor.facts(angle));
}

}  // namespace

// PyTorch exports atan2(y, x) as x < 0 ? (y > 0 ? a + pi : a - pi) : a, with a = atan(y / x).
// That is NaN at the origin, where atan2 is 0. The phase of a silent frequency gets there whenever
// a transform happens to be exact, and one NaN spoils all that follows.
bool define_arctangents_at_origin(Editor& editor, const Node& node) {
  if (!is(node, "Where") || !has_one_output(node)) return false;
  const Name angle = input(node, 2);
  const Node* arctangent = editor.producer(angle, "Atan");
  const Node* turned = editor.producer(input(node, 1), "Where");
  const Node* slope = arctangent ? editor.producer(input(*arctangent, 0), "Div") : nullptr;
  if (slope == nullptr || turned == nullptr) return false;
  const Name y = input(*slope, 0);
  const Name x = input(*slope, 1);
  if (!compares_with_zero(editor, input(node, 0), "Less", x) ||
      !compares_with_zero(editor, input(*turned, 0), "Greater", y) ||
      !is_half_turn(editor, input(*turned, 1), "Add", angle) ||
      !is_half_turn(editor, input(*turned, 2), "Sub", angle)) {
    return false;
  }
  const Name zero = input(*editor.producer(input(node, 0)), 1);
  const Name is_origin =
      editor.add("And", {editor.add("Equal", {x, zero}), editor.add("Equal", {y, zero})});
  editor.replace(node, make_node("Where", {is_origin, zero, editor.add("Where", node.inputs)}));
  return true;
}

}  // namespace wgk::model::passes
