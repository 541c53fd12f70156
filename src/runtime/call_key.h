#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "wgk/kernel.h"

namespace wgk::runtime {

/// Bytes that are equal for two calls only if their plans are. Every part carries its length, so
/// that different parts cannot run together into the same bytes.
class CallKey {
 public:
  void clear() { bytes_.clear(); }

  void add_input(std::string_view name, DType dtype, const Shape& shape);
  void add_numbers(std::span<const double> numbers);
  void add_options(const CallOptions& options);
  void add_text(std::string_view text);
  void add_bytes(std::span<const std::byte> bytes);

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  template <typename Scalar>
  void add_scalar(Scalar value);
  void add_integers(std::span<const std::int64_t> integers);
  void add_attribute(const Attribute& attribute);
  void add_attributes(const Attributes& attributes);

  std::string bytes_;
};

}  // namespace wgk::runtime
