#include "core/suggest.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

#include <fmt/format.h>

namespace wgk {
namespace {

bool same_letter(char a, char b) {
  return std::tolower(static_cast<unsigned char>(a)) == std::tolower(static_cast<unsigned char>(b));
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replace = diagonal + (same_letter(letter, b[j - 1]) ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string did_you_mean(std::string_view typed, const std::vector<std::string>& known) {
  constexpr std::size_t longest_name = 128;  // Comparing takes quadratic time.
  if (typed.size() > longest_name) return "";

  const std::string* nearest = nullptr;
  std::size_t distance_to_beat = std::max<std::size_t>(2, typed.size() / 3) + 1;
  for (const std::string& name : known) {
    if (name.size() > longest_name) continue;
    const std::size_t distance = edit_distance(typed, name);
    if (distance < distance_to_beat && distance < std::max(typed.size(), name.size())) {
      nearest = &name;
      distance_to_beat = distance;
    }
  }
  return nearest != nullptr ? fmt::format("\n  did you mean \"{}\"?", *nearest) : "";
}

}  // namespace wgk
