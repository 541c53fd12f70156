#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "cases/case.h"
#include "plan/device_profile.h"
#include "plan/plan.h"

// How a run shows an unwritten element or a stray write, whichever WebGPU makes it.
namespace wgk::harness {

/// Huge as a float32, a float16 or an integer, but no NaN, which a case may expect.
inline constexpr std::byte poison_byte{0x7B};

/// Whether an output that its plan would zero is poisoned all the same.
enum class Poison { unless_zeroed, always };

/// A package with a wgk.json was written for wgk, so it should not count on zeroed outputs.
[[nodiscard]] Poison poison_for(const package::Package& package);

/// With the poisoned bytes after a tensor, which show a write past its end. There is no room for
/// them only if the tensor alone is as large as a buffer can be.
[[nodiscard]] std::uint64_t guarded_size(const plan::Limits& limits, std::uint64_t size_bytes);

/// The distance between guarded copies of a tensor in one buffer.
[[nodiscard]] std::uint64_t set_stride(const plan::Limits& limits, std::uint64_t size_bytes);

/// The plan with its scratch turned into outputs, which are the caller's to supply and to poison.
[[nodiscard]] plan::Plan expose(plan::Plan plan, Poison poison);

/// Fills the span from that slot's buffer, which goes on into its guard.
using ReadSlot =
    std::function<void(std::size_t slot, std::uint64_t offset_bytes, std::span<std::byte>)>;

/// Reads what the exposed form of `plan` wrote into `outputs`, reusing the tensors that are there.
/// Throws Error if it wrote past the end of one, or broke a promise of its wgk.json.
void read_checked(const plan::Plan& plan, const plan::Limits& limits, const ReadSlot& read,
                  cases::Tensors& outputs);

}  // namespace wgk::harness
