#include "model/decoding/true_lengths.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "core/elements.h"
#include "core/shape.h"
#include "model/passes/kit/nodes.h"
#include "model/session/call_memo.h"

namespace wgk::model {
namespace {

using passes::Integers;

/// Gives each tensor that follows from the past's length a twin. The original, which sees the
/// capacity, goes on deciding shapes. The twin sees the true length, and is read for its elements.
class LengthTracker {
 public:
  explicit LengthTracker(DecoderForm& form)
      : form_(form),
        routine_(form.routine),
        from_elements_(dependence_on(routine_, routine_.inputs)),
        from_caches_(dependence_on(routine_, pasts_of(form))) {
    for (const CacheUse& use : form.caches) {
      const Growth growth{use.rank, use.axis};
      growing_[routine_.inputs[use.input]] = growing_[routine_.outputs[use.output]] = growth;
    }
  }

  void run() {
    for (const Instruction& instruction : std::exchange(routine_.instructions, {})) {
      place_ = instruction.step.place;
      follow(instruction);
    }
    for (TensorId& id : routine_.outputs) id = twin_of(id);
    drop_unread_instructions();
    find_extenders();
  }

 private:
  /// Of a past or a present. The mask has none: exporters use its width as a stride into it.
  struct Growth {
    std::size_t rank = 0;
    std::size_t axis = 0;
  };

  [[nodiscard]] bool has_twin(const std::optional<TensorId>& id) const {
    return id && twins_.contains(*id);
  }
  [[nodiscard]] TensorId twin_of(TensorId id) const { return has_twin(id) ? twins_.at(id) : id; }

  TensorId constant(const HostTensor& tensor) {
    const TensorId id = routine_.add_tensor();
    routine_.constants[id] = Value::constant_of(tensor);
    return id;
  }
  TensorId scalar(std::int64_t value) { return constant({Shape{}, Integers{value}}); }

  TensorId add(std::string_view type, TensorIds inputs, passes::NodeAttributes attributes = {}) {
    passes::Names names(inputs.size(), "operand");
    Node node = passes::make_node(type, std::move(names), std::move(attributes));
    node.outputs = {"result"};
    const TensorId result = routine_.add_tensor();
    routine_.instructions.push_back(
        {make_step(std::move(node), place_), std::move(inputs), {result}});
    return result;
  }

  void follow(const Instruction& instruction) {
    const Node& node = instruction.step.node;
    const bool reads_inputs = std::ranges::any_of(
        instruction.outputs, [&](const auto& id) { return id && from_elements_[*id]; });
    Instruction twin = reading_twins(instruction);
    routine_.instructions.push_back(reads_inputs ? twin : instruction);

    const std::optional<TensorId> first = operand_at(instruction.inputs, 0);
    const std::optional<TensorId> result = operand_at(instruction.outputs, 0);
    if (!first || !result || is_onnx(node, "Size")) return;
    if (is_onnx(node, "Shape")) {
      if (growing_.contains(*first)) follow_shape(node, growing_.at(*first), *result);
    } else if (is_onnx(node, "Range") && has_twin(first) && !from_elements_[*first]) {
      twins_[*result] = add("Add", {result, add("Sub", {twin_of(*first), first})});
    } else if (const auto axis = axis_of_moving_slice(instruction)) {
      twins_[*result] = add_moved_slice(instruction, *axis);
    } else if (!reads_inputs && twin.inputs != instruction.inputs) {
      for (std::optional<TensorId>& id : twin.outputs) {
        if (id) id = twins_[*id] = routine_.add_tensor();
      }
      routine_.instructions.push_back(std::move(twin));
    }
  }

  static std::optional<TensorId> operand_at(const TensorIds& ids, std::size_t position) {
    return position < ids.size() ? ids[position] : std::nullopt;
  }

  [[nodiscard]] Instruction reading_twins(Instruction instruction) const {
    const Step& step = instruction.step;
    for (std::size_t operand = 0; operand < instruction.inputs.size(); ++operand) {
      std::optional<TensorId>& id = instruction.inputs[operand];
      const bool is_length =
          is_group_query_attention(step.node) &&
          (operand == group_query::lengths || operand == group_query::total_length);
      const bool is_size = is_length || std::ranges::count(step.host_inputs, operand) > 0;
      if (has_twin(id) && (!is_size || from_elements_[*id])) id = twin_of(*id);
    }
    hide_unused_keys(instruction);
    return instruction;
  }

  /// A model that never pads may have no mask that does it.
  void hide_unused_keys(Instruction& attention) const {
    constexpr std::size_t key_counts = 6;
    constexpr std::size_t first_past = 4;
    Node node = attention.step.node;
    const std::optional<TensorId> keys = operand_at(attention.inputs, 1);
    // Key counts would also move the origin of causality and of windows.
    const bool has_origin = passes::integer_attribute(node, "is_causal", 0) != 0 ||
                            node.attributes.contains("left_window_size") ||
                            node.attributes.contains("right_window_size");
    if (!is_onnx(node, "Attention") || !keys || !growing_.contains(*keys) || has_origin ||
        node.inputs.size() > first_past || !passes::has_one_output(node)) {
      return;
    }
    node.opset = std::max<std::int64_t>(node.opset, 24);
    attention.step =
        make_step(passes::with_input(std::move(node), key_counts, "key counts"), place_);
    attention.inputs.resize(key_counts);
    attention.inputs.emplace_back(form_.key_counts);
  }

  void follow_shape(const Node& node, const Growth& growth, TensorId sizes) {
    const auto rank = static_cast<std::int64_t>(growth.rank);
    const auto bound = [&](std::string_view name, std::int64_t fallback) {
      const std::int64_t axis = passes::integer_attribute(node, name, fallback);
      return std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
    };
    Integers grows;
    for (std::int64_t axis = bound("start", 0); axis < bound("end", rank); ++axis) {
      grows.push_back(std::cmp_equal(axis, growth.axis) ? 1 : 0);
    }
    if (std::ranges::count(grows, 1) == 0) return;
    const TensorId shortfalls =
        grows.size() == 1 ? form_.shortfall
                          : add("Mul", {form_.shortfall, constant({{std::ssize(grows)}, grows})});
    twins_[sizes] = add("Sub", {sizes, shortfalls});
  }

  /// The one axis of a Slice whose start follows the length, as in `table[past:past + 1]`.
  [[nodiscard]] std::optional<std::int64_t> axis_of_moving_slice(const Instruction& slice) const {
    const std::optional<TensorId> starts = operand_at(slice.inputs, 1);
    const std::optional<TensorId> axes = operand_at(slice.inputs, 3);
    if (!is_onnx(slice.step.node, "Slice") || !has_twin(starts) || from_elements_[*starts] ||
        from_caches_[*slice.inputs[0]] || !axes || from_elements_[*axes]) {
      return std::nullopt;
    }
    const std::optional<Value>& given = routine_.constants[*axes];
    if (!given || element_count(given->shape()) != 1) return std::nullopt;
    return to_integers(given->on_host()).front();
  }

  /// Gathers the places that the Slice takes, moved by as much as its true start differs.
  TensorId add_moved_slice(const Instruction& slice, std::int64_t axis) {
    const TensorId data = *slice.inputs[0];
    const TensorId size = add("Gather", {add("Shape", {data}), scalar(axis)});
    Instruction of_places = slice;
    of_places.inputs[0] = add("Range", {scalar(0), size, scalar(1)});
    of_places.inputs[3] = add("Sub", {slice.inputs[3], slice.inputs[3]});
    of_places.outputs = {routine_.add_tensor()};
    routine_.instructions.push_back(of_places);
    const TensorId starts = *slice.inputs[1];
    const TensorId shift = add("CastLike", {add("Sub", {twin_of(starts), starts}), size});
    return add("Gather", {twin_of(data), add("Add", {of_places.outputs[0], shift})},
               {{"axis", passes::integer(axis)}});
  }

  /// Most twins are never read, and one that is left could make a step wait for the host.
  void drop_unread_instructions() {
    std::vector<bool> is_read(routine_.constants.size());
    for (const TensorId id : routine_.outputs) is_read[id] = true;
    std::vector<Instruction> kept;
    for (Instruction& instruction : std::views::reverse(routine_.instructions)) {
      const auto is_needed = [&](const auto& id) { return id && is_read[*id]; };
      if (std::ranges::none_of(instruction.outputs, is_needed)) continue;
      for (const std::optional<TensorId>& id : instruction.inputs) {
        if (id) is_read[*id] = true;
      }
      kept.push_back(std::move(instruction));
    }
    routine_.instructions.assign(std::make_move_iterator(kept.rbegin()),
                                 std::make_move_iterator(kept.rend()));
  }

  void find_extenders() {
    for (CacheUse& use : form_.caches) {
      const auto extends = [&](const Instruction& instruction) {
        return std::ranges::count(instruction.outputs, routine_.outputs[use.output]) > 0;
      };
      use.instruction = static_cast<std::size_t>(
          std::ranges::find_if(routine_.instructions, extends) - routine_.instructions.begin());
    }
  }

  DecoderForm& form_;
  Routine& routine_;
  // By tensor of the model's own.
  std::vector<bool> from_elements_;
  std::vector<bool> from_caches_;
  std::map<TensorId, Growth> growing_;
  std::map<TensorId, TensorId> twins_;
  std::string place_;
};

}  // namespace

DecoderForm with_true_lengths(DecoderForm form) {
  LengthTracker(form).run();
  return form;
}

}  // namespace wgk::model
