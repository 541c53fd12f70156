#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "plan/plan.h"
#include "wgk/host_tensor.h"

// Between a tensor on the host and the bytes that a shader sees.
namespace wgk::plan {

using WriteBytes = std::function<void(std::span<const std::byte>)>;
/// Fills the span from the start of a buffer.
using ReadBytes = std::function<void(std::span<std::byte>)>;

/// Writes `tensor` as `storage`: small integers widened or packed, int64 narrowed.
/// Throws Error, naming the element, if narrowing would change a value and may not saturate.
void store(const HostTensor& tensor, const Storage& storage, const WriteBytes& write);

/// The reverse, into `tensor`, whose dtype is the logical one or `storage.dtype`.
void load(const ReadBytes& read, const Storage& storage, HostTensor& tensor);

/// `load` in two steps. The first gives what to read the bytes into, which may share `tensor`.
[[nodiscard]] HostTensor begin_load(const Storage& storage, HostTensor& tensor);
void finish_load(const HostTensor& stored, HostTensor& tensor);

}  // namespace wgk::plan
