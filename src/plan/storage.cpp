#include "plan/storage.h"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "core/dtype.h"
#include "core/fail.h"

namespace wgk::plan {
namespace {

bool has_same_bytes(DType host, const Storage& storage) {
  return storage.packed || host_element_bytes(host) == gpu_element_bytes(storage.dtype);
}

/// Calls `action` with a zero of the host type of `dtype`, which is not 32 bits wide on the host.
template <typename Action>
void with_host_type(DType dtype, const Action& action) {
  switch (dtype) {
    case DType::int8:
      return action(std::int8_t{});
    case DType::uint8:
      return action(std::uint8_t{});
    case DType::int16:
      return action(std::int16_t{});
    case DType::boolean:
      return action(bool{});
    default:
      return action(std::int64_t{});
  }
}

template <typename Word>
void narrow_to_words(std::span<const std::int64_t> values, bool saturating, std::span<Word> words) {
  constexpr std::int64_t lowest = std::numeric_limits<Word>::min();
  constexpr std::int64_t highest = std::numeric_limits<Word>::max();
  bool changed = false;
  for (std::size_t index = 0; index < values.size(); ++index) {
    words[index] = static_cast<Word>(std::clamp(values[index], lowest, highest));
    changed |= words[index] != values[index];
  }
  if (!changed || saturating) return;
  const auto culprit = std::ranges::mismatch(values, words).in1;
  fail("element {} is {}, but this kernel holds int64 as {}\n  values must be from {} to {}",
       culprit - values.begin(), *culprit, dtype_of<Word>(), lowest, highest);
}

template <typename Word>
void store_as(const HostTensor& tensor, bool saturating, const WriteBytes& write) {
  HostTensor converted(dtype_of<Word>(), tensor.shape());
  const std::span<Word> words = converted.elements<Word>();
  with_host_type(tensor.dtype(), [&]<typename Element>(Element) {
    if constexpr (std::is_same_v<Element, std::int64_t>) {
      narrow_to_words(tensor.elements<Element>(), saturating, words);
    } else {
      std::ranges::transform(tensor.elements<Element>(), words.begin(),
                             [](Element value) { return static_cast<Word>(value); });
    }
  });
  write(converted.bytes());
}

template <typename Word>
void load_as(const HostTensor& words, HostTensor& tensor) {
  with_host_type(tensor.dtype(), [&]<typename Element>(Element) {
    std::ranges::transform(words.elements<Word>(), tensor.elements<Element>().begin(),
                           [](Word word) { return static_cast<Element>(word); });
  });
}

bool is_signed(const Storage& storage) {
  return wgsl_type(storage.dtype) == "i32";
}

}  // namespace

void store(const HostTensor& tensor, const Storage& storage, const WriteBytes& write) {
  if (has_same_bytes(tensor.dtype(), storage)) {
    write(tensor.bytes());
  } else if (is_signed(storage)) {
    store_as<std::int32_t>(tensor, storage.saturating, write);
  } else {
    store_as<std::uint32_t>(tensor, storage.saturating, write);
  }
}

void load(const ReadBytes& read, const Storage& storage, HostTensor& tensor) {
  HostTensor stored = begin_load(storage, tensor);
  read(stored.bytes());
  finish_load(stored, tensor);
}

HostTensor begin_load(const Storage& storage, HostTensor& tensor) {
  if (has_same_bytes(tensor.dtype(), storage)) return tensor;
  return {is_signed(storage) ? DType::int32 : DType::uint32, tensor.shape()};
}

void finish_load(const HostTensor& stored, HostTensor& tensor) {
  if (stored.dtype() == tensor.dtype()) return;
  if (stored.dtype() == DType::int32) {
    load_as<std::int32_t>(stored, tensor);
  } else {
    load_as<std::uint32_t>(stored, tensor);
  }
}

}  // namespace wgk::plan
