#include "plan/bindings.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>

#include "core/dtype.h"
#include "core/fail.h"
#include "core/shape.h"
#include "plan/parameters.h"

namespace wgk::plan {
namespace {

using Access = Binding::Access;
using Kind = package::Binding::Kind;
using package::BindingEntry;

constexpr std::size_t words_per_uniform_row = 4;

/// `written` itself, or the value that its `$name` stands for.
lang::Value substituted(const lang::Value& written, const Level& level) {
  if (!written.is_string() || !written.as_string().starts_with('$')) return written;
  const std::string name = written.as_string().substr(1);
  lang::Value value = level.get(name);
  if (value.is_undefined()) fail("no derive or type variable gives ${} a value", name);
  return value;
}

/// The bytes of a scalar, atomic or vector type; 0 for any other.
std::uint64_t type_bytes(std::string_view type) {
  if (!type.starts_with("vec")) {
    if (type == "f16") return 2;
    return type == "f32" || type == "i32" || type == "u32" || type.starts_with("atomic<") ? 4 : 0;
  }
  const std::uint64_t lanes = type.starts_with("vec2") ? 2 : 4;
  return lanes * (type.ends_with("<f16>") || type.ends_with('h') ? 2 : 4);
}

std::string array_type(const BindingEntry& entry, const Slot& slot, const Level& level) {
  const std::string element = entry.element_type.empty()
                                  ? std::string(wgsl_type(slot.storage.dtype))
                                  : substituted(entry.element_type, level).as_string();
  if (entry.length.is_undefined()) return fmt::format("array<{}>", element);

  const std::int64_t length = substituted(entry.length, level).as_integer();
  if (length < 1) fail("length is {}, expected a positive integer", length);
  const std::uint64_t needed = length * type_bytes(element);
  if (needed > slot.size_bytes) {
    fail("array<{}, {}> takes {} bytes, but {} has only {}", element, length, needed, slot.name,
         slot.size_bytes);
  }
  return fmt::format("array<{}, {}u>", element, length);
}

std::string declare_struct(const BindingEntry& entry) {
  std::string fields;
  for (const package::UniformField& field : entry.fields) {
    fields += fmt::format("{} {}: {}", fields.empty() ? "" : ",", field.name, field.type);
  }
  for (std::size_t count = entry.fields.size(), pad = 0; count % words_per_uniform_row != 0;
       ++pad) {
    const std::string name = fmt::format("_pad{}", pad);
    if (package::find_named(entry.fields, name) != nullptr) continue;  // The manifest wrote it out.
    fields += fmt::format(", {}: u32", name);
    ++count;
  }
  return fmt::format("struct {} {{{} }};\n", entry.struct_name, fields);
}

std::uint32_t field_bits(const package::UniformField& field, Level& level) {
  lang::Value value = field.value ? level.evaluate(*field.value) : level.get("args")[field.name];
  if (value.is_undefined()) value = field.fallback;
  if (!fits_scalar_type(value, field.type)) {
    fail("{}: {} is {}, which does not fit the type {}", field.place, field.name,
         lang::describe(value), field.type);
  }
  if (field.type != "f32") return static_cast<std::uint32_t>(value.as_integer());
  return std::bit_cast<std::uint32_t>(static_cast<float>(value.as_number()));
}

}  // namespace

std::vector<Binding> bind_slots(const package::Pass& pass, const std::vector<Slot>& slots) {
  std::vector<Binding> bindings;
  for (const package::Binding& written : pass.bindings) {
    Binding binding{.name = written.entry->name, .access = Access::uniform};
    if (written.kind != Kind::uniform) {
      const auto slot = std::ranges::find_if(slots, [&](const Slot& candidate) {
        return candidate.name == written.target &&
               (candidate.role == Slot::Role::scratch) == (written.kind == Kind::scratch);
      });
      if (slot == slots.end()) {
        fail("{}: the pass binds {}, which this request lacks", pass.place, written.target);
      }
      if (written.writable && slot->role == Slot::Role::input) {
        fail("{}: the pass binds the input {} as writable\n  list it under outputs too", pass.place,
             slot->name);
      }
      binding.access = written.writable ? Access::read_write : Access::read;
      binding.slot = slot - slots.begin();
      binding.size_bytes = slot->size_bytes;
      for (const Binding& other : bindings) {
        if (other.access == Access::uniform || other.slot != binding.slot) continue;
        if (other.access == Access::read && !written.writable) continue;
        fail("{}: {} and {} both bind {}, and WebGPU allows that only if both are read-only",
             pass.place, other.name, binding.name, slot->name);
      }
    }
    bindings.push_back(std::move(binding));
  }
  return bindings;
}

std::string declare_resources(const package::Pass& pass, const std::vector<Binding>& bindings,
                              const std::vector<Slot>& slots, const Level& level) {
  std::map<std::string_view, std::string> declared_structs;
  std::string structs;
  std::string variables;
  for (std::size_t i = 0; i < bindings.size(); ++i) {
    const BindingEntry& entry = *pass.bindings[i].entry;
    std::string_view space = "uniform";
    std::string type = entry.struct_name;
    if (bindings[i].access == Access::uniform) {
      const std::string text = declare_struct(entry);
      const auto [known, is_new] = declared_structs.try_emplace(entry.struct_name, text);
      if (is_new) structs += text;
      if (known->second != text) {
        fail("{}: the pass has two different structs named {}\n  give one a structName", pass.place,
             type);
      }
    } else {
      space = bindings[i].access == Access::read ? "storage, read" : "storage, read_write";
      type =
          at_place(entry.place, [&] { return array_type(entry, slots[bindings[i].slot], level); });
    }
    variables += fmt::format("{}@group(0) @binding({}) var<{}> {}: {};", i > 0 ? "\n" : "", i,
                             space, entry.name, type);
    at_place(pass.place, [&] {
      level.budget().spend_on_making(static_cast<double>(type.size() + entry.name.size()));
    });
  }
  return structs + variables;
}

std::vector<std::byte> pack_uniform(const BindingEntry& entry, Level& level) {
  std::vector<std::uint32_t> words;
  words.reserve(entry.fields.size());
  for (const package::UniformField& field : entry.fields) words.push_back(field_bits(field, level));
  return pack_words(words);
}

std::vector<std::byte> pack_words(const std::vector<std::uint32_t>& words) {
  std::vector<std::byte> bytes(round_up(words.size(), words_per_uniform_row) * sizeof(words[0]));
  std::memcpy(bytes.data(), words.data(), words.size() * sizeof(words[0]));
  return bytes;
}

}  // namespace wgk::plan
