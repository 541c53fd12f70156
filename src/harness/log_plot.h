#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wgk::harness {

struct PlotPoint {
  double x = 0;
  double y = 0;
  std::string series{};  ///< Picks the colour, and is named in the legend.
  std::string tooltip{};
};

/// Dots under a roof, on two logarithmic axes. Values must be positive, and there must be a dot.
struct LogPlot {
  std::string x_title;
  std::string y_title;
  std::string roof_title;
  std::vector<PlotPoint> roof{};
  std::vector<PlotPoint> dots{};
};

[[nodiscard]] std::string to_svg(LogPlot plot);

/// Makes text safe between tags and in a quoted attribute.
[[nodiscard]] std::string escape_markup(std::string_view text);

}  // namespace wgk::harness
