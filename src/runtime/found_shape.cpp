#include "runtime/found_shape.h"

#include "plan/narrowing.h"

namespace wgk::runtime {

Shape FoundShapes::of(const plan::Slot& slot) {
  const auto counter = plan::find_counter(slots_, slot);
  if (!counter) return slot.shape;
  const auto [known, is_new] = sizes_.try_emplace(*counter);
  if (is_new) context_.read(views_[*counter], std::as_writable_bytes(std::span(&known->second, 1)));
  return plan::found_shape(slot, known->second);
}

}  // namespace wgk::runtime
