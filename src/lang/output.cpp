#include "lang/output.h"

#include <algorithm>

#include "core/fail.h"
#include "lang/text.h"

namespace wgk::lang {

template <typename OriginOf>
void Output::append(std::string_view text, const OriginOf& origin_of) {
  check_value_size(static_cast<double>(text_.size() + text.size()));
  budget_.spend_on_making(static_cast<double>(text.size()));
  text_ += text;
  for (std::size_t index = 0;; ++index) {
    const std::string_view line = text.substr(0, text.find('\n'));
    if (line_is_blank_) {
      origins_.back() = origin_of(index, line);
      line_is_blank_ = trim_start(line).empty();
    }
    if (line.size() == text.size()) return;

    if (origins_.size() == max_rendered_lines) {
      fail("the result has more lines than the limit of {}", max_rendered_lines);
    }
    budget_.spend_steps(1);
    origins_.push_back(nullptr);
    line_is_blank_ = true;
    text.remove_prefix(line.size() + 1);
  }
}

void Output::copy(std::string_view source) {
  append(source, [](std::size_t /*index*/, std::string_view line) { return line.data(); });
}

void Output::write(std::string_view text, std::span<const char* const> origins) {
  append(text, [&](std::size_t index, std::string_view /*line*/) {
    return origins[std::min(index, origins.size() - 1)];
  });
}

Output::Mark Output::mark() const {
  return {text_.size(), origins_.size(), origins_.back(), line_is_blank_};
}

void Output::rewind(const Mark& mark) {
  text_.resize(mark.size);
  origins_.resize(mark.line_count);
  origins_.back() = mark.last_origin;
  line_is_blank_ = mark.line_is_blank;
}

}  // namespace wgk::lang
