#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "model/value.h"
#include "package/package.h"
#include "runtime/session.h"

namespace wgk::model {

/// Copies the first `rows` of `source` along `axis` into `destination`, in place, from the row in
/// the first element of `position`. Without `rows`, `source` must have just one. A row must be
/// whole words.
[[nodiscard]] package::PackagePtr row_copy_package();

/// Keys or values with room to grow along one axis. Rows are only ever added, so a tensor of the
/// first few stays valid.
struct Cache {
  Tensor whole;  ///< Its size on the axis is the capacity.
  std::size_t axis = 0;
  std::int64_t used_rows = 0;  ///< The rest are filler.

  [[nodiscard]] std::int64_t capacity() const { return whole.shape()[axis]; }
};

/// Makes caches, and the tensors that stand for their used rows.
class Caches {
 public:
  explicit Caches(runtime::Session& session);

  /// The cache of which `value` is all the used rows, if it is one of these caches. Null if it is
  /// not, as when a later step has already added to it.
  [[nodiscard]] std::shared_ptr<Cache> continued_by(const Value& value, std::size_t axis) const;

  /// A new cache that starts with `rows`. Each of its other bytes is `filler`.
  [[nodiscard]] std::shared_ptr<Cache> make(const Value& rows, std::size_t axis,
                                            std::int64_t capacity, std::byte filler) const;

  /// The rows that are used now. They are copied out only if the tensor is read.
  [[nodiscard]] Tensor used_rows_of(std::shared_ptr<Cache> cache) const;

 private:
  class Prefix;
  struct Copier;

  [[nodiscard]] const Prefix* prefix_in(const Value& value, std::size_t axis) const;

  std::shared_ptr<const Copier> copier_;  ///< Shared with tensors, which may outlive the model.
};

}  // namespace wgk::model
