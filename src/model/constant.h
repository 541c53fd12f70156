#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu/context.h"
#include "plan/plan.h"
#include "wgk/host_tensor.h"

namespace wgk::model {

/// Tensors of up to this many elements stay on the host, and may be computed there.
inline constexpr std::int64_t max_small_elements = 4096;

/// Keeps the buffers that making one constant has needed, so that none is made twice.
using Holdings = std::vector<gpu::BufferView>;

/// GPU memory that is there only while something else uses it.
class WeakView {
 public:
  WeakView() = default;
  explicit WeakView(const gpu::BufferView& view)
      : buffer_(view.buffer), size_bytes_(view.size_bytes) {}

  /// Has no buffer if the memory is gone.
  [[nodiscard]] gpu::BufferView lock() const { return {buffer_.lock(), 0, size_bytes_}; }

 private:
  std::weak_ptr<gpu::Buffer> buffer_;
  std::uint64_t size_bytes_ = 0;
};

/// GPU work on constants, whose results are constants.
class Derivation;

/// Elements that no run changes: a weight, or what follows from weights and shapes. It takes GPU
/// memory only once a plan binds it. Not thread-safe.
class Constant {
 public:
  explicit Constant(const HostTensor& tensor);
  /// What `derivation` leaves in `slot`, which is at `position` among its slots.
  Constant(std::shared_ptr<Derivation> derivation, std::size_t position, const plan::Slot& slot);

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }

  /// Equal only for constants with the same bytes.
  [[nodiscard]] const std::string& key() const { return key_; }
  /// Null for one that began on the host, and after keep_only.
  [[nodiscard]] const std::shared_ptr<Derivation>& derivation() const { return derivation_; }
  [[nodiscard]] bool is_small_on_host() const;

  [[nodiscard]] HostTensor on_host();
  [[nodiscard]] gpu::BufferView on_device(gpu::Context& context, const plan::Storage& storage,
                                          Holdings& holdings);

  /// Says of a derived constant that it lasts as long as the model, and not as a plan.
  void treat_as_weight() { is_weight_ = true; }

  /// Makes `view`, from on_device, the only copy of a large weight, and lets go of its sources.
  void keep_only(gpu::Context& context, const gpu::BufferView& view, const plan::Storage& storage);

 private:
  struct Copy {
    plan::Storage storage;
    WeakView view;
  };

  DType dtype_;
  Shape shape_;
  std::string key_;
  bool is_weight_ = false;
  std::vector<Copy> copies_;

  // The elements are in one of these three.
  std::optional<HostTensor> host_;
  std::shared_ptr<Derivation> derivation_;
  gpu::BufferView kept_;

  std::size_t position_ = 0;
  plan::Storage storage_;  ///< Of `derivation_`'s result, or of `kept_`.
  gpu::Context* context_ = nullptr;
};

}  // namespace wgk::model
