#include "harness/log_plot.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include <fmt/format.h>

namespace wgk::harness {
namespace {

constexpr double left = 70;
constexpr double right = 720;
constexpr double top = 12;
constexpr double bottom = 400;
constexpr double legend_row = 20;

/// Whole powers of ten, laid from one pixel position to another.
struct Axis {
  int low = std::numeric_limits<int>::max();
  int high = std::numeric_limits<int>::min();
  double from = 0;
  double to = 0;

  void include(double value) {
    const auto power = static_cast<int>(std::floor(std::log10(value)));
    low = std::min(low, power);
    high = std::max(high, power + 1);
  }
  [[nodiscard]] double place(double value) const {
    return std::lerp(from, to, (std::log10(value) - low) / (high - low));
  }
};

std::string label(double x, double y, const char* anchor, std::string_view text) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'>{}</text>\n", x, y, anchor,
                     escape_markup(text));
}

std::string draw_axes(const LogPlot& plot, const Axis& x, const Axis& y) {
  std::string svg;
  std::string grid;
  for (int power = x.low; power <= x.high; ++power) {
    const double tick = std::pow(10.0, power);
    grid += fmt::format("M{:.1f} {}V{}", x.place(tick), top, bottom);
    svg += label(x.place(tick), bottom + 18, "middle", fmt::format("{:g}", tick));
  }
  for (int power = y.low; power <= y.high; ++power) {
    const double tick = std::pow(10.0, power);
    grid += fmt::format("M{} {:.1f}H{}", left, y.place(tick), right);
    svg += label(left - 8, y.place(tick) + 4, "end", fmt::format("{:g}", tick));
  }
  return fmt::format("<path d='{}' stroke='#8884'/>\n{}{}<g transform='rotate(-90)'>{}</g>\n", grid,
                     svg, label((left + right) / 2, bottom + 40, "middle", plot.x_title),
                     label(-(top + bottom) / 2, 14, "middle", plot.y_title));
}

std::string draw_roof(const std::string& points) {
  return fmt::format("<polyline points='{}' fill='none' stroke='#888' stroke-width='2'/>\n",
                     points);
}

std::string draw_dot(double x, double y, std::size_t series, std::string_view tooltip) {
  // Okabe and Ito's colours, which stay apart for colour-blind readers.
  constexpr std::array colours{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"};
  return fmt::format(
      "<circle cx='{:.1f}' cy='{:.1f}' r='4.5' fill='{}' fill-opacity='0.85'>"
      "<title>{}</title></circle>\n",
      x, y, colours.at(series % colours.size()), escape_markup(tooltip));
}

}  // namespace

std::string to_svg(LogPlot plot) {
  Axis x{.from = left, .to = right};
  Axis y{.from = bottom, .to = top};
  for (const auto* points : {&plot.roof, &plot.dots}) {
    for (const PlotPoint& point : *points) {
      x.include(point.x);
      y.include(point.y);
    }
  }
  std::string svg = draw_axes(plot, x, y);

  std::ranges::sort(plot.roof, {}, &PlotPoint::x);
  std::string roof;
  for (const PlotPoint& point : plot.roof) {
    roof += fmt::format("{:.1f},{:.1f} ", x.place(point.x), y.place(point.y));
  }
  double row = top + 8;
  svg += draw_roof(roof) + draw_roof(fmt::format("{},{} {},{}", right + 16, row, right + 32, row));
  svg += label(right + 40, row + 4, "start", plot.roof_title);

  std::vector<std::string> legend;
  for (const PlotPoint& dot : plot.dots) {
    const std::size_t series = std::ranges::find(legend, dot.series) - legend.begin();
    if (series == legend.size()) {
      legend.push_back(dot.series);
      row += legend_row;
      svg += draw_dot(right + 24, row, series, dot.series);
      svg += label(right + 40, row + 4, "start", dot.series);
    }
    svg += draw_dot(x.place(dot.x), y.place(dot.y), series, dot.tooltip);
  }
  return fmt::format("<svg viewBox='0 0 980 {}' font-size='13' fill='currentColor'>\n{}</svg>\n",
                     std::max(bottom + 50, row + legend_row), svg);
}

std::string escape_markup(std::string_view text) {
  constexpr std::string_view special = "&<>\"'";
  std::string escaped;
  for (const char character : text) {
    if (special.find(character) == std::string_view::npos) {
      escaped += character;
    } else {
      escaped += fmt::format("&#{};", static_cast<int>(character));
    }
  }
  return escaped;
}

}  // namespace wgk::harness
