#include "model/constant.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include <fmt/format.h>

#include "core/shape.h"
#include "model/session/derivation.h"
#include "plan/slots.h"
#include "runtime/transfer.h"

namespace wgk::model {
namespace {

/// Shapes, axes and scalars are told apart by their bytes, so that equal ones share their work.
constexpr std::size_t max_bytes_in_key = 256;

std::string key_of_host_constant(const HostTensor& tensor) {
  static std::atomic<std::uint64_t> last_id = 0;
  const std::span<const std::byte> bytes = tensor.bytes();
  if (bytes.size() > max_bytes_in_key) return fmt::format("weight {}", ++last_id);
  return std::string{'=', static_cast<char>(tensor.dtype())}.append(
      reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

}  // namespace

Constant::Constant(const HostTensor& tensor)
    : dtype_(tensor.dtype()),
      shape_(tensor.shape()),
      key_(key_of_host_constant(tensor)),
      is_weight_(true),
      host_(tensor) {}

Constant::Constant(std::shared_ptr<Derivation> derivation, std::size_t position,
                   const plan::Slot& slot)
    : dtype_(slot.dtype),
      shape_(slot.shape),
      key_(fmt::format("derived {} {}", derivation->id(), position)),
      derivation_(std::move(derivation)),
      position_(position),
      storage_(slot.storage),
      context_(&derivation_->context()) {}

bool Constant::is_small_on_host() const {
  return host_ && !derivation_ && std::cmp_less_equal(host_->element_count(), max_small_elements);
}

HostTensor Constant::on_host() {
  if (host_) return *host_;
  HostTensor tensor(dtype_, shape_);
  Holdings holdings;
  runtime::download(*context_, derivation_ ? derivation_->result(position_, holdings) : kept_,
                    storage_, tensor);
  if (std::cmp_less_equal(tensor.element_count(), max_small_elements)) host_ = tensor;
  return tensor;
}

gpu::BufferView Constant::on_device(gpu::Context& context, const plan::Storage& storage,
                                    Holdings& holdings) {
  if (derivation_ && storage.dtype == storage_.dtype && storage.packed == storage_.packed) {
    return derivation_->result(position_, holdings);
  }
  auto copy = std::ranges::find(copies_, storage, &Copy::storage);
  if (copy == copies_.end()) copy = copies_.insert(copy, {storage, {}});
  gpu::BufferView view = copy->view.lock();
  if (view.buffer) return view;

  plan::Slot slot{.storage = storage};
  plan::set_shape(slot, shape_);
  view = context.allocate(slot.size_bytes);
  runtime::upload(context, on_host(), storage, view);
  copy->view = WeakView(view);
  holdings.push_back(view);
  return view;
}

void Constant::keep_only(gpu::Context& context, const gpu::BufferView& view,
                         const plan::Storage& storage) {
  const bool is_large = element_count(shape_) > max_small_elements;
  if (!is_weight_ || !is_large || kept_.buffer || storage.saturating) return;
  copies_ = {{storage, WeakView(view)}};
  kept_ = view;
  storage_ = storage;
  context_ = &context;
  host_.reset();
  derivation_.reset();
}

}  // namespace wgk::model
