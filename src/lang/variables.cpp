#include "lang/variables.h"

#include <utility>

#include "core/fail.h"

namespace wgk::lang {

Variables::Variables(const Syntax& syntax, const Scope& scope, Budget& budget)
    : syntax_(syntax), scope_(scope), budget_(budget), bindings_(syntax.slot_names.size()) {
  constexpr double steps_per_lookup = 4;
  for (std::size_t slot = 0; slot < bindings_.size(); ++slot) {
    const std::string_view name = syntax.slot_names[slot];
    budget.spend_steps(steps_per_lookup);
    budget.spend_on_reading(static_cast<double>(name.size()));
    if (const Value* value = scope.find(name)) bindings_[slot].value = *value;
  }
}

void Variables::set(std::uint32_t slot, Value value) {
  budget_.spend_steps(1);
  Binding& binding = bindings_[slot];
  if (!frames_.empty() && binding.frame_serial != frames_.back().serial) {
    budget_.spend_on_making(2 * sizeof(Hidden));
    frames_.back().hidden.push_back({slot, binding});
    binding.frame_serial = frames_.back().serial;
  }
  binding.value = std::move(value);
}

Variables::FrameId Variables::open_frame() {
  frames_.push_back({.serial = ++last_serial_});
  return {frames_.size() - 1, last_serial_};
}

void Variables::close_frame() {
  toggle(frames_.back());
  frames_.pop_back();
}

void Variables::toggle(Frame& frame) {
  budget_.spend_steps(1 + static_cast<double>(frame.hidden.size()));
  for (Hidden& hidden : frame.hidden) std::swap(bindings_[hidden.slot], hidden.binding);
}

Value Variables::outside(FrameId frame, const std::function<Value()>& action) {
  if (frame.depth >= frames_.size() || frames_[frame.depth].serial != frame.serial) {
    fail("caller is used outside the macro that its block called");
  }
  std::vector<Frame> set_aside;
  for (; frames_.size() > frame.depth; frames_.pop_back()) {
    toggle(set_aside.emplace_back(std::move(frames_.back())));
  }
  Value result = action();
  for (; !set_aside.empty(); set_aside.pop_back()) {
    toggle(frames_.emplace_back(std::move(set_aside.back())));
  }
  return result;
}

std::vector<std::string> Variables::names() const {
  std::vector<std::string> names = scope_.names();
  for (std::size_t slot = 0; slot < bindings_.size(); ++slot) {
    if (!bindings_[slot].value.is_undefined()) names.emplace_back(syntax_.slot_names[slot]);
  }
  return names;
}

}  // namespace wgk::lang
