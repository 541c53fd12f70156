#pragma once

#include <vector>

#include "harness/bench.h"
#include "harness/test_runs.h"
#include "harness/tuner.h"
#include "lang/value.h"
#include "wgk/device.h"

namespace wgk::harness {

/// Keys may be added within a version, but none changes its meaning or goes.
inline constexpr int result_version = 1;

[[nodiscard]] lang::Value to_value(const TestResult& result);
[[nodiscard]] lang::Value to_value(const BenchResult& result);
[[nodiscard]] lang::Value to_value(const TuneResult& result);

[[nodiscard]] lang::Value to_value(const Adapter& adapter);

/// What `wgk test`, `wgk bench` and `wgk tune` print with --json.
template <typename Result>
[[nodiscard]] lang::Object to_document(const Adapter& adapter, const std::vector<Result>& results) {
  lang::List cases;
  for (const Result& result : results) cases.push_back(to_value(result));
  return {{"version", result_version}, {"adapter", to_value(adapter)}, {"cases", std::move(cases)}};
}

}  // namespace wgk::harness
