#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "harness/timing.h"

namespace wgk::harness {

/// How a kernel time stands against an earlier one.
struct Change {
  enum class Verdict { faster, same, slower };

  Verdict verdict = Verdict::same;
  double earlier_us = 0;
};

[[nodiscard]] std::string_view to_string(Change::Verdict verdict);

/// The kernel times in the JSON of an earlier `wgk bench`.
class Baseline {
 public:
  /// Throws Error, naming the file, if it is malformed or of a newer version.
  explicit Baseline(const std::filesystem::path& path);

  [[nodiscard]] const std::string& adapter_name() const { return adapter_name_; }

  /// Nothing if the case had no time then. Cases of one name are paired in their order.
  [[nodiscard]] std::optional<Change> compare(const std::string& operator_id,
                                              const std::string& name,
                                              const std::optional<Timing>& now);

 private:
  std::string adapter_name_;
  std::multimap<std::pair<std::string, std::string>, std::optional<Timing>> unpaired_;
};

}  // namespace wgk::harness
