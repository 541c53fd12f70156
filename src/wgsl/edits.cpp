#include "wgsl/edits.h"

#include <algorithm>
#include <utility>

namespace wgk::wgsl {

void Edits::replace(std::string_view place, std::string_view text) {
  std::string padded(text);
  padded.append(static_cast<std::size_t>(std::ranges::count(place, '\n')), '\n');
  const auto offset = static_cast<std::size_t>(place.data() - source_.data());
  edits_.push_back({offset, place.size(), std::move(padded)});
}

void Edits::insert_before(std::string_view place, std::string_view text) {
  replace(place.substr(0, 0), text);
}

void Edits::insert_after(std::string_view place, std::string_view text) {
  replace(place.substr(place.size()), text);
}

std::string Edits::apply() const {
  std::vector<Edit> sorted = edits_;
  std::ranges::stable_sort(sorted, {},
                           [](const Edit& edit) { return std::pair(edit.offset, edit.length); });

  std::string result;
  std::size_t copied = 0;
  for (const Edit& edit : sorted) {
    if (edit.offset < copied) continue;  // Only malformed source makes edits overlap.
    result += source_.substr(copied, edit.offset - copied);
    result += edit.text;
    copied = edit.offset + edit.length;
  }
  result += source_.substr(copied);
  return appendix_.empty() ? result : result + "\n" + appendix_;
}

}  // namespace wgk::wgsl
