#include "model/session/segment.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <tuple>
#include <utility>

#include "model/session/buffer_reuse.h"

namespace wgk::model {
namespace {

/// A result's buffer is used for other tensors first, if it is this large. Those calls then look
/// their bind groups up in each run, which beside such sizes costs nothing.
constexpr std::uint64_t least_lent_bytes = 1 << 20;

/// By slot: from the first pass that binds it to the last, counting the passes from `start`.
std::vector<Lifetime> spans_in(const plan::Plan& plan, std::size_t start) {
  std::vector<std::optional<Lifetime>> bound(plan.slots.size());
  for (std::size_t moment = start; const plan::Pass& pass : plan.passes) {
    for (const plan::Binding& binding : pass.bindings) {
      if (binding.access == plan::Binding::Access::uniform) continue;
      std::optional<Lifetime>& span = bound[binding.slot];
      span = {0, span ? span->first : moment, moment};
    }
    ++moment;
  }
  std::vector<Lifetime> spans;
  for (const plan::Slot& slot : plan.slots) {
    const Lifetime span = bound[spans.size()].value_or(Lifetime{0, start, start});
    spans.push_back({slot.size_bytes, slot.zero_init ? start : span.first, span.last});
  }
  return spans;
}

/// Buffers are shared pass by pass, so that a call's scratch may follow its input in one buffer.
/// The live set is measured call by call.
class Layout {
 public:
  Layout(const Trace& trace, Derivations& derivations)
      : trace_(trace), derivations_(derivations), places_(trace.tensors.size()) {}

  Segment make() && {
    segment_.end = trace_.end;
    for (const auto& [id, value] : trace_.results) add_result(id, value);
    for (const TracedCall& call : trace_.calls) {
      segment_.sources.push_back({call.instruction, call.treatment});
      segment_.calls.push_back({.copied_bytes = call.copied.size_bytes});
      uses_.push_back(call.treatment ? places_of_slots(call) : places_of_copy(call));
    }
    measure_live_set();
    number_buffers();
    return std::move(segment_);
  }

 private:
  /// In the order of the segment's numbering.
  enum Kind : std::uint8_t { feed, product, weight, working, zeroed };

  struct Place {
    Kind kind = working;
    std::size_t index = 0;  ///< Among those of its kind. Working buffers are still lifetimes.
  };

  [[nodiscard]] std::size_t now() const { return uses_.size(); }

  void add_result(TensorId id, const Value& value) {
    Segment::Result& result = segment_.results.emplace_back(Segment::Result{id, value});
    if (!value.placeholder()) return;
    const TracedTensor& tensor = trace_.tensors[*value.placeholder()];
    result.given = tensor.given;
    if (tensor.given) return;
    std::optional<Place>& place = places_[*value.placeholder()];
    if (!place) place = add_product(tensor.slot);
    result.product = place->index;
  }

  Place add_product(const plan::Slot& slot) {
    constexpr std::size_t never = std::numeric_limits<std::size_t>::max();
    segment_.products.push_back(slot);
    lent_.push_back({slot.size_bytes >= least_lent_bytes ? slot.size_bytes : 0, never, never});
    return {product, segment_.products.size() - 1};
  }

  Place add_lifetime(Kind kind, const Lifetime& span) {
    std::vector<Lifetime>& lifetimes = kind == zeroed ? zeroed_lifetimes_ : lifetimes_;
    lifetimes.push_back(span);
    return {kind, lifetimes.size() - 1};
  }

  /// Notes that the place is in use throughout `span`.
  Place used(const Place& place, const Lifetime& span) {
    if (place.kind != working && place.kind != product) return place;
    Lifetime& lifetime = (place.kind == working ? lifetimes_ : lent_)[place.index];
    lifetime.first = std::min(lifetime.first, span.first);
    lifetime.last = std::max(lifetime.last, span.last);
    return place;
  }

  Place place_of(const std::shared_ptr<Constant>& constant, const plan::Storage& storage) {
    const auto [known, is_new] = weights_.try_emplace(
        {constant->key(), storage.dtype, storage.packed, storage.saturating}, weights_.size());
    if (is_new) segment_.weights.push_back({constant, storage});
    return {weight, known->second};
  }

  Place place_of_given(const TracedTensor& tensor, const plan::Slot& slot) {
    const auto [known, is_new] = givens_.try_emplace(
        {*tensor.given, slot.storage.dtype, slot.storage.packed, slot.storage.saturating});
    if (!is_new) return known->second;
    if (tensor.is_large_upload) {
      segment_.uploads.push_back({{*tensor.given, slot}, lifetimes_.size()});
      return known->second = add_lifetime(working, {slot.size_bytes, 0, 0});
    }
    segment_.feeds.push_back({*tensor.given, slot});
    return known->second = {feed, segment_.feeds.size() - 1};
  }

  Place place_of(const Value& operand, const plan::Slot& slot, const Lifetime& span) {
    if (operand.constant()) return place_of(operand.constant(), slot.storage);
    const std::size_t index = *operand.placeholder();
    spans_.try_emplace(index, Lifetime{slot.size_bytes, now(), now()}).first->second.last = now();
    const TracedTensor& tensor = trace_.tensors[index];
    if (tensor.given) return used(place_of_given(tensor, slot), span);
    std::optional<Place>& place = places_[index];
    if (!place) place = add_lifetime(working, span);
    return used(*place, span);
  }

  std::vector<Place> places_of_copy(const TracedCall& call) {
    const Lifetime span{call.copied.size_bytes, moments_, moments_};
    ++moments_;
    return {place_of(call.operands[0], call.copied, span),
            place_of(call.operands[1], call.copied, span)};
  }

  /// What the call's setup leaves in the slot at `origin` of the whole plan.
  std::shared_ptr<Constant> hoisted(const TracedCall& call, std::size_t origin) {
    const std::shared_ptr<PlannedCall>& planned = call.treatment->call;
    const Stage& setup = *planned->stages().setup;
    std::vector<std::shared_ptr<Constant>> inputs(call.operands.size());
    for (const std::size_t port : setup.origins) {
      if (port < inputs.size()) inputs[port] = call.operands[port].constant();
    }
    const auto slot =
        static_cast<std::size_t>(std::ranges::find(setup.origins, origin) - setup.origins.begin());
    return std::make_shared<Constant>(
        derivations_.find_or_add(planned->setup_key(), planned, std::move(inputs)), slot,
        setup.plan.slots[slot]);
  }

  std::vector<Place> places_of_slots(const TracedCall& call) {
    const Stage& stage = *call.treatment->call->stages().each_run;
    const std::vector<Lifetime> spans = spans_in(stage.plan, moments_);
    moments_ += std::max<std::size_t>(stage.plan.passes.size(), 1);
    std::vector<Place> places;
    for (const plan::Slot& slot : stage.plan.slots) {
      const Lifetime& span = spans[places.size()];
      const std::size_t origin = stage.origins[places.size()];
      if (origin < call.operands.size()) {
        places.push_back(place_of(call.operands[origin], slot, span));
      } else if (slot.role == plan::Slot::Role::input) {
        places.push_back(place_of(hoisted(call, origin), slot.storage));
      } else if (slot.role == plan::Slot::Role::output) {
        places.push_back(used(add_product(slot), span));
        segment_.products.back().role = plan::Slot::Role::scratch;  // A counter.
      } else {
        places.push_back(add_lifetime(slot.stays_zero ? zeroed : working, span));
      }
    }
    return places;
  }

  void measure_live_set() {
    std::vector<Lifetime> spans;
    for (auto [index, span] : spans_) {
      if (trace_.tensors[index].given) span.first = 0;
      if (places_[index] && places_[index]->kind == product) span.last = now();
      spans.push_back(span);
    }
    segment_.largest_live_set_bytes = largest_live_set(spans);
  }

  void number_buffers() {
    const BufferReuse reuse = reuse_buffers(lifetimes_, lent_);
    const BufferReuse zeroed_reuse = reuse_buffers(zeroed_lifetimes_);
    segment_.working_bytes = reuse.sizes_bytes;
    segment_.zeroed_bytes = zeroed_reuse.sizes_bytes;
    std::array<std::size_t, zeroed + 1> first{};
    first[product] = segment_.feeds.size();
    first[weight] = first[product] + segment_.products.size();
    first[working] = first[weight] + segment_.weights.size();
    first[zeroed] = first[working] + segment_.working_bytes.size();
    const auto number_of = [&](const Place& place) {
      if (place.kind == zeroed) return first[zeroed] + zeroed_reuse.buffers[place.index];
      if (place.kind != working) return first.at(place.kind) + place.index;
      const std::size_t buffer = reuse.buffers[place.index];
      return buffer < lent_.size() ? first[product] + buffer
                                   : first[working] + buffer - lent_.size();
    };
    for (std::size_t call = 0; call < uses_.size(); ++call) {
      for (const Place& place : uses_[call])
        segment_.calls[call].buffers.push_back(number_of(place));
    }
    for (Segment::Upload& upload : segment_.uploads) {
      upload.buffer = number_of({working, upload.buffer});
    }
  }

  const Trace& trace_;
  Derivations& derivations_;
  Segment segment_;
  std::vector<std::optional<Place>> places_;  ///< By traced tensor that a call makes.
  std::map<std::size_t, Lifetime> spans_;     ///< By traced tensor that a call binds.
  std::map<std::tuple<std::string, DType, bool, bool>, std::size_t> weights_;
  std::map<std::tuple<TensorId, DType, bool, bool>, Place> givens_;
  std::size_t moments_ = 0;  ///< The passes and copies so far.
  std::vector<Lifetime> lifetimes_;
  std::vector<Lifetime> lent_;  ///< By product. One that is not to be lent has no size.
  std::vector<Lifetime> zeroed_lifetimes_;
  std::vector<std::vector<Place>> uses_;  ///< By call, then by slot.
};

}  // namespace

Segment lay_out(const Trace& trace, Derivations& derivations) {
  return Layout(trace, derivations).make();
}

}  // namespace wgk::model
