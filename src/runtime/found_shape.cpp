#include "runtime/found_shape.h"

#include <algorithm>

#include "core/fail.h"

namespace wgk::runtime {

Shape FoundShapes::of(const plan::Slot& slot) {
  if (!slot.narrowing) return slot.shape;
  const plan::Narrowing& narrowing = *slot.narrowing;
  const auto counter = std::ranges::find_if(slots_, [&](const plan::Slot& other) {
    return other.role == plan::Slot::Role::scratch && other.name == narrowing.counter;
  });
  // With only empty outputs nothing ran, and the plan has no scratch.
  if (counter == slots_.end()) return slot.shape;

  const auto [known, is_new] = sizes_.try_emplace(narrowing.counter);
  if (is_new) {
    context_.read(views_[counter - slots_.begin()],
                  std::as_writable_bytes(std::span(&known->second, 1)));
  }
  const std::int64_t found = known->second;
  Shape shape = slot.shape;
  std::int64_t& size = shape[narrowing.axis];
  if (narrowing.is_given ? found != size : found > size) {
    fail("{}: the kernel found the size {} for axis {}, but {} is {}", slot.name, found,
         narrowing.axis, narrowing.is_given ? "the given size" : "the bound in wgk.json", size);
  }
  size = found;
  return shape;
}

}  // namespace wgk::runtime
