#pragma once

#include <string>
#include <vector>

#include "harness/bench.h"
#include "wgk/device.h"

namespace wgk::harness {

/// One page that needs no other file: a roofline plot and a table of the cases.
[[nodiscard]] std::string html_report(const Adapter& adapter,
                                      const std::vector<BenchResult>& results);

}  // namespace wgk::harness
