#include "harness/html_report.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/shape.h"
#include "harness/log_plot.h"

namespace wgk::harness {
namespace {

constexpr const char* page_start = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>wgk bench</title>
<style>
  :root { color-scheme: light dark; }
  body { font: 14px/1.5 system-ui, sans-serif; max-width: 76rem; margin: 2rem auto; padding: 0 1rem; }
  svg { max-width: 62rem; }
  table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
  th, td { padding: 0.2rem 0.5rem; border-bottom: 1px solid #8884; text-align: right; }
  td:nth-child(n + 4):not([colspan]) { white-space: nowrap; }
  tr > :nth-child(-n + 3), td[colspan] { text-align: left; }
  .failed, .slower { color: #d55e00; }
  .faster { color: #009e73; }
</style>
)";

double floor_gb_per_s(const BenchResult& result) {
  return static_cast<double>(result.bytes) / result.floor->median_us / 1e3;
}

PlotPoint dot_for(const BenchResult& result, double x, double y) {
  return {x, y, result.suite->package->id(),
          fmt::format("{}: {:.2f} µs, {:.0f}% of the floor's speed", result.item->name,
                      result.kernel->median_us, 100 * result.efficiency())};
}

/// For kernels that move data: the roof rises while the launch cost counts, then levels off.
std::string memory_roofline(const std::vector<const BenchResult*>& timed) {
  if (timed.empty()) return "";
  LogPlot plot{"MB moved by one call", "GB/s", "Floor: a streaming kernel"};
  for (const BenchResult* result : timed) {
    const auto bytes = static_cast<double>(result->bytes);
    plot.roof.push_back({bytes / 1e6, floor_gb_per_s(*result)});
    plot.dots.push_back(dot_for(*result, bytes / 1e6, result->giga_per_second(bytes)));
  }
  return "<h2>Roofline</h2>\n" + to_svg(plot);
}

/// For the cases that count their arithmetic. The device's arithmetic peak is not measured.
std::string arithmetic_roofline(const std::vector<const BenchResult*>& timed) {
  double peak_gb_per_s = 0;
  for (const BenchResult* result : timed) {
    peak_gb_per_s = std::max(peak_gb_per_s, floor_gb_per_s(*result));
  }
  LogPlot plot{"Operations per byte moved", "GFLOP/s", "At the floor's best GB/s"};
  for (const BenchResult* result : timed) {
    for (const auto& [type, amount] : result->rates) {
      if (type != "gflops" || !std::isnormal(amount) || amount < 0) continue;
      const double intensity = amount / static_cast<double>(result->bytes);
      plot.roof.push_back({intensity / 2, intensity / 2 * peak_gb_per_s});
      plot.roof.push_back({intensity, intensity * peak_gb_per_s});
      plot.dots.push_back(dot_for(*result, intensity, result->giga_per_second(amount)));
    }
  }
  return plot.dots.empty() ? "" : "<h2>Arithmetic roofline</h2>\n" + to_svg(plot);
}

std::string table_row(const BenchResult& result) {
  const Status status = result.outcome.status;
  const std::string start =
      fmt::format("<tr><td>{}<td>{}<td>{}{}", escape_markup(result.suite->package->id()),
                  escape_markup(result.item->name), escape_markup(result.variant_id),
                  result.tuned ? " (tuned)" : "");
  if (!result.kernel) {
    return fmt::format("{0}<td colspan=7 class={1}>{1}: {2}\n", start, to_string(status),
                       escape_markup(result.outcome.detail));
  }
  std::string remark = status == Status::unchecked ? "unchecked " : "";
  if (result.change) {
    remark += fmt::format("<span class={0}>{0}: was {1:.2f} µs</span>",
                          to_string(result.change->verdict), result.change->earlier_us);
  }
  return fmt::format("{}<td>{}<td>{:.2f}<td>{:.1f}%<td>{:.2f}<td>{:.0f}%<td>{}<td>{}\n", start,
                     format_bytes(result.bytes), result.kernel->median_us,
                     100 * result.kernel->spread, result.floor->median_us,
                     100 * result.efficiency(),
                     result.call ? fmt::format("{:.0f}", result.call->median_us) : "", remark);
}

}  // namespace

std::string html_report(const Adapter& adapter, const std::vector<BenchResult>& results) {
  std::vector<const BenchResult*> timed;
  std::string rows;
  for (const BenchResult& result : results) {
    if (result.kernel) timed.push_back(&result);
    rows += table_row(result);
  }
  std::string page = page_start;
  page += fmt::format("<h1>wgk bench on {}</h1>\n<p>{}, {}. {} of {} cases were timed.",
                      escape_markup(adapter.name), escape_markup(adapter.backend),
                      escape_markup(adapter.driver), timed.size(), results.size());
  if (const auto mean = mean_efficiency(results)) {
    page += fmt::format(
        " Efficiency, the time of a kernel that only streams the same bytes over the case's own, is"
        " <b>{:.0f}%</b> as a geometric mean.\n",
        100 * *mean);
  }
  return page + memory_roofline(timed) + arithmetic_roofline(timed) +
         "<h2>Cases</h2>\n<table>\n<tr><th>Operator<th>Case<th>Variant<th>Moved<th>Kernel µs"
         "<th>Spread<th>Floor µs<th>Efficiency<th>Call µs<th>\n" +
         rows + "</table>\n</html>\n";
}

}  // namespace wgk::harness
