#include "model/session/derivation.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "runtime/call_key.h"

namespace wgk::model {

Derivation::Derivation(runtime::Session& session, std::shared_ptr<PlannedCall> call,
                       std::vector<std::shared_ptr<Constant>> inputs)
    : session_(session), call_(std::move(call)), inputs_(std::move(inputs)) {
  static std::atomic<std::uint64_t> last_id = 0;
  id_ = ++last_id;
  for (const std::shared_ptr<Constant>& input : inputs_) {
    if (input && input->derivation()) depth_ = std::max(depth_, input->derivation()->depth() + 1);
  }
}

gpu::BufferView Derivation::result(std::size_t slot, Holdings& holdings) {
  if (slot < results_.size()) {
    if (gpu::BufferView view = results_[slot].lock(); view.buffer) return view;
  }
  call_->compile(session_);
  const Stage& stage = *call_->stages().setup;
  std::vector<gpu::BufferView> views;
  for (const plan::Slot& port : stage.plan.slots) {
    if (port.role == plan::Slot::Role::input) {
      Constant& input = *inputs_[stage.origins[views.size()]];
      views.push_back(input.on_device(context(), port.storage, holdings));
    } else if (port.role == plan::Slot::Role::output) {
      views.push_back(context().allocate(port.size_bytes));
      holdings.push_back(views.back());
    }
  }
  context().run(*stage.program, views);

  results_.resize(views.size());
  for (std::size_t other = 0; other < views.size(); ++other) {
    // A result that a plan still binds stays the one that later plans share.
    if (!results_[other].lock().buffer) results_[other] = WeakView(views[other]);
  }
  return views[slot];
}

std::shared_ptr<Derivation> Derivations::find_or_add(
    const std::string& work, const std::shared_ptr<PlannedCall>& call,
    std::vector<std::shared_ptr<Constant>> inputs) {
  runtime::CallKey key;
  key.add_text(work);
  for (const std::shared_ptr<Constant>& input : inputs) {
    if (input) key.add_text(input->key());
  }
  std::weak_ptr<Derivation>& known = known_[key.bytes()];
  std::shared_ptr<Derivation> derivation = known.lock();
  if (!derivation) {
    known = derivation = std::make_shared<Derivation>(session_, call, std::move(inputs));
  }
  return derivation;
}

void Derivations::forget_unused() {
  std::erase_if(known_, [](const auto& entry) { return entry.second.expired(); });
}

}  // namespace wgk::model
