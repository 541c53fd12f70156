#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lang/template.h"
#include "wgk/host_tensor.h"

namespace wgk::plan {

/// How a tensor's elements lie in GPU memory.
struct Storage {
  DType dtype = DType::float32;  ///< The logical dtype, but int32 or uint32 for a narrowed int64.
  bool packed = false;           ///< Four uint8 to a word.
  bool saturating = false;       ///< Narrowing clamps a value out of range instead of refusing it.

  bool operator==(const Storage&) const = default;
};

/// An axis of an output whose size only the kernel can find.
struct Narrowing {
  std::size_t axis = 0;
  std::string counter;    ///< The scratch in whose first word the kernel leaves that size.
  bool is_given = false;  ///< The slot has the caller's size there, not an upper bound.
};

/// One buffer that a call works on.
struct Slot {
  enum class Role { input, output, in_place, scratch };

  std::string name;  ///< Of the port or the intermediate.
  Role role = Role::input;
  DType dtype = DType::float32;  ///< Logical.
  Storage storage;
  Shape shape;
  std::uint64_t size_bytes = 0;  ///< A multiple of 4, and at least 4.
  bool zero_init = false;        ///< Zeroed before the first pass of every call.
  /// Zeroed scratch that every call leaves zeroed, so that one clearing serves them all.
  bool stays_zero = false;
  std::optional<Narrowing> narrowing{};
};

struct Binding {
  enum class Access { read, read_write, uniform };

  std::string name;
  Access access = Access::read;

  // A storage binding: a range of a slot, at an offset that the device can bind.
  std::size_t slot = 0;
  std::uint64_t offset_bytes = 0;
  std::uint64_t size_bytes = 0;

  /// A uniform binding: its contents, a multiple of 16 bytes.
  std::vector<std::byte> uniform_bytes;
};

/// Standard WGSL, enable lines included, whose entry point is `main`.
struct Shader {
  std::string file;  ///< The template, as messages name it.
  std::string wgsl;
  std::vector<lang::SourceLine> origins;  ///< For each line of `wgsl`; line 0 for added ones.
};

struct Pass {
  std::string id;
  std::shared_ptr<const Shader> shader;
  std::vector<Binding> bindings;              ///< In group 0, numbered by position.
  std::array<std::uint32_t, 3> workgroups{};  ///< None is 0: an empty pass is left out.
  bool submit_after = false;
};

/// All that is needed to run one call.
struct Plan {
  std::string operator_id;
  std::string variant_id;
  std::vector<Slot> slots;  ///< Present inputs, then outputs, then scratch, counters first.
  std::vector<Pass> passes;
  std::size_t piece_count = 1;  ///< More than 1 if the call was split to fit the binding limit.

  /// Built-in shaders write workgroup memory before they read it, and their loops end.
  bool builtin = false;
  /// Only a built-in package may set this, and only if it checks every index that it loads.
  bool skip_bounds_checks = false;
};

}  // namespace wgk::plan
