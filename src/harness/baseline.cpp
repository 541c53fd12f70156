#include "harness/baseline.h"

#include <array>
#include <limits>
#include <vector>

#include "core/fail.h"
#include "harness/result_json.h"
#include "lang/json.h"
#include "package/node.h"

namespace wgk::harness {

std::string_view to_string(Change::Verdict verdict) {
  constexpr std::array names{"faster", "same", "slower"};
  return names.at(static_cast<std::size_t>(verdict));
}

Baseline::Baseline(const std::filesystem::path& path) {
  std::vector<std::string> warnings;
  const package::Node root(lang::read_json_file(path), path.string(), warnings);
  if (const package::Node version = root["version"]; version.integer() != result_version) {
    version.refuse(fmt::format("is {}, but this wgk reads results of version {}", version.integer(),
                               result_version));
  }
  adapter_name_ = root["adapter"]["name"].text();
  for (const auto& item : root["cases"].required().items(std::numeric_limits<int>::max())) {
    std::optional<Timing> timing;
    if (!item["kernel_us"].value().is_none()) {
      timing = Timing{item["kernel_us"].number(), item["spread"].or_default(0).number()};
    }
    unpaired_.emplace(std::pair(item["op"].text(), item["name"].text()), timing);
  }
}

std::optional<Change> Baseline::compare(const std::string& operator_id, const std::string& name,
                                        const std::optional<Timing>& now) {
  const auto [first, last] = unpaired_.equal_range({operator_id, name});
  if (first == last) return std::nullopt;
  const std::optional<Timing> earlier = unpaired_.extract(first).mapped();
  if (!earlier || !now) return std::nullopt;
  Change change{.earlier_us = earlier->median_us};
  if (clearly_faster(*now, *earlier)) change.verdict = Change::Verdict::faster;
  if (clearly_faster(*earlier, *now)) change.verdict = Change::Verdict::slower;
  return change;
}

}  // namespace wgk::harness
