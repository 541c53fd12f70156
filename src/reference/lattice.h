#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/elements.h"
#include "core/fail.h"
#include "reference/call.h"

// What the references for windows, images and signals share.
namespace wgk::reference::lattice {

using Reals = std::vector<double>;

/// Moves `position` on in row-major order. False once it has wrapped around to the start.
inline bool advance(Integers& position, std::span<const std::int64_t> sizes) {
  for (std::size_t axis = position.size(); axis-- > 0;) {
    if (++position[axis] < sizes[axis]) return true;
    position[axis] = 0;
  }
  return false;
}

/// The cubic convolution kernel of Keys.
inline double keys_cubic(double distance, double a) {
  const double square = distance * distance;
  const double cube = square * distance;
  if (distance <= 1) return (a + 2) * cube - (a + 3) * square + 1;
  return distance < 2 ? a * cube - 5 * a * square + 8 * a * distance - 4 * a : 0;
}

inline double as_real(const Attribute& attribute, std::string_view name) {
  const double* number = std::get_if<double>(&attribute.value());
  if (number == nullptr) fail("attribute {}: expected a number", name);
  return *number;
}

inline double real(const Attributes& attrs, std::string_view name, double fallback) {
  const auto found = attrs.find(name);
  return found == attrs.end() ? fallback : as_real(found->second, name);
}

/// Empty if the attribute is left out.
inline Reals reals(const Attributes& attrs, std::string_view name) {
  const auto found = attrs.find(name);
  if (found == attrs.end()) return {};
  const auto* list = std::get_if<Attribute::List>(&found->second.value());
  if (list == nullptr) fail("attribute {}: expected a list of numbers", name);
  Reals numbers;
  for (const Attribute& item : *list) numbers.push_back(as_real(item, name));
  return numbers;
}

}  // namespace wgk::reference::lattice
