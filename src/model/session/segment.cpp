#include "model/session/segment.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>

#include "model/session/buffer_reuse.h"

namespace wgk::model {
namespace {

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
      uses_.push_back(call.treatment ? places_of_slots(call)
                                     : std::vector{place_of(call.operands[0], call.copied),
                                                   place_of(call.operands[1], call.copied)});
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
    segment_.products.push_back(slot);
    return {product, segment_.products.size() - 1};
  }

  Place add_lifetime(Kind kind, std::uint64_t size_bytes) {
    std::vector<Lifetime>& lifetimes = kind == zeroed ? zeroed_lifetimes_ : lifetimes_;
    lifetimes.push_back({size_bytes, now(), now()});
    return {kind, lifetimes.size() - 1};
  }

  Place place_of(const std::shared_ptr<Constant>& constant, const plan::Storage& storage) {
    const auto [known, is_new] = weights_.try_emplace(
        {constant->key(), storage.dtype, storage.packed, storage.saturating}, weights_.size());
    if (is_new) segment_.weights.push_back({constant, storage});
    return {weight, known->second};
  }

  Place place_of(const Value& operand, const plan::Slot& slot) {
    if (operand.constant()) return place_of(operand.constant(), slot.storage);
    const std::size_t index = *operand.placeholder();
    spans_.try_emplace(index, Lifetime{slot.size_bytes, now(), now()}).first->second.last_call =
        now();
    if (const std::optional<TensorId> given = trace_.tensors[index].given) {
      std::vector<Segment::Feed>& feeds = segment_.feeds;
      auto found = std::ranges::find_if(feeds, [&](const Segment::Feed& other) {
        return other.tensor == *given && other.slot.storage == slot.storage;
      });
      if (found == feeds.end())
        found = feeds.insert(found, {*given, slot, trace_.tensors[index].is_large_upload});
      return {feed, static_cast<std::size_t>(found - feeds.begin())};
    }
    std::optional<Place>& place = places_[index];
    if (!place) place = add_lifetime(working, slot.size_bytes);
    if (place->kind == working) lifetimes_[place->index].last_call = now();
    return *place;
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
    std::vector<Place> places;
    for (const plan::Slot& slot : stage.plan.slots) {
      const std::size_t origin = stage.origins[places.size()];
      if (origin < call.operands.size()) {
        places.push_back(place_of(call.operands[origin], slot));
      } else if (slot.role == plan::Slot::Role::input) {
        places.push_back(place_of(hoisted(call, origin), slot.storage));
      } else if (slot.role == plan::Slot::Role::output) {
        places.push_back(add_product(slot));
        segment_.products.back().role = plan::Slot::Role::scratch;  // A counter.
      } else {
        places.push_back(add_lifetime(slot.stays_zero ? zeroed : working, slot.size_bytes));
      }
    }
    return places;
  }

  void measure_live_set() {
    std::vector<Lifetime> spans;
    for (auto [index, span] : spans_) {
      if (trace_.tensors[index].given) span.first_call = 0;
      if (places_[index] && places_[index]->kind == product) span.last_call = now();
      spans.push_back(span);
    }
    segment_.largest_live_set_bytes = largest_live_set(spans);
  }

  /// For each feed, then each product: when it is in use. One that is not to be lent has no size.
  [[nodiscard]] std::vector<Lifetime> lent_buffers() const {
    std::vector<Lifetime> lent;
    lent.reserve(segment_.feeds.size() + segment_.products.size());
    for (const Segment::Feed& entry : segment_.feeds) {
      lent.push_back({entry.is_overwritten ? entry.slot.size_bytes : 0, 0, 0});
    }
    for (const plan::Slot& slot : segment_.products) {
      lent.push_back({slot.size_bytes >= least_lent_bytes ? slot.size_bytes : 0, now(), now()});
    }
    for (std::size_t call = 0; call < uses_.size(); ++call) {
      for (const auto& [kind, index] : uses_[call]) {
        if (kind == feed) lent[index].last_call = call;
        if (kind != product) continue;
        std::size_t& first_call = lent[segment_.feeds.size() + index].first_call;
        first_call = std::min(first_call, call);
      }
    }
    return lent;
  }

  void number_buffers() {
    const std::vector<Lifetime> lent = lent_buffers();
    const BufferReuse reuse = reuse_buffers(lifetimes_, lent);
    const BufferReuse zeroed_reuse = reuse_buffers(zeroed_lifetimes_);
    segment_.working_bytes = reuse.sizes_bytes;
    segment_.zeroed_bytes = zeroed_reuse.sizes_bytes;
    std::array<std::size_t, zeroed + 1> first{};
    first[product] = segment_.feeds.size();
    first[weight] = first[product] + segment_.products.size();
    first[working] = first[weight] + segment_.weights.size();
    first[zeroed] = first[working] + segment_.working_bytes.size();
    for (std::size_t call = 0; call < uses_.size(); ++call) {
      for (const auto& [kind, index] : uses_[call]) {
        std::size_t buffer =
            first.at(kind) + (kind == zeroed ? zeroed_reuse.buffers[index] : index);
        if (kind == working) {
          buffer = reuse.buffers[index];
          if (buffer >= lent.size()) buffer += segment_.weights.size();
        }
        segment_.calls[call].buffers.push_back(buffer);
      }
    }
  }

  const Trace& trace_;
  Derivations& derivations_;
  Segment segment_;
  std::vector<std::optional<Place>> places_;  ///< By traced tensor that a call makes.
  std::map<std::size_t, Lifetime> spans_;     ///< By traced tensor that a call binds.
  std::map<std::tuple<std::string, DType, bool, bool>, std::size_t> weights_;
  std::vector<Lifetime> lifetimes_;
  std::vector<Lifetime> zeroed_lifetimes_;
  std::vector<std::vector<Place>> uses_;  ///< By call, then by slot.
};

}  // namespace

Segment lay_out(const Trace& trace, Derivations& derivations) {
  return Layout(trace, derivations).make();
}

}  // namespace wgk::model
