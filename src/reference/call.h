#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reference/reference.h"

// Typed views of a call. Each throws Error, naming the input or attribute, if it does not fit.
namespace wgk::reference {

using Integers = std::vector<std::int64_t>;

/// Null if the call leaves it out.
[[nodiscard]] const HostTensor* optional_input(const Call& call, std::string_view name);
[[nodiscard]] const HostTensor& input(const Call& call, std::string_view name,
                                      std::size_t least_rank = 0);
[[nodiscard]] const HostTensor& floating_input(const Call& call, std::string_view name,
                                               std::size_t least_rank = 0);

[[nodiscard]] std::optional<std::int64_t> integer_attribute(const Call& call,
                                                            std::string_view name);
[[nodiscard]] std::optional<Integers> integers_attribute(const Call& call, std::string_view name);
[[nodiscard]] std::optional<double> number_attribute(const Call& call, std::string_view name);
[[nodiscard]] std::optional<std::vector<double>> numbers_attribute(const Call& call,
                                                                   std::string_view name);
[[nodiscard]] std::optional<std::string> string_attribute(const Call& call, std::string_view name);
[[nodiscard]] std::optional<std::vector<std::string>> strings_attribute(const Call& call,
                                                                        std::string_view name);

/// A list of exactly `count` integers. If the call leaves it out, each is `fallback`.
[[nodiscard]] Integers per_axis_attribute(const Call& call, std::string_view name,
                                          std::size_t count,
                                          std::optional<std::int64_t> fallback = std::nullopt);

/// Counts a negative axis from the end.
[[nodiscard]] std::size_t resolve_axis(std::int64_t axis, std::size_t rank);

}  // namespace wgk::reference
