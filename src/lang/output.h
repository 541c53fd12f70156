#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lang/limits.h"

namespace wgk::lang {

/// Rendered text and, for each line, the place in the source that wrote its first visible part.
class Output {
 public:
  struct Mark {
    std::size_t size = 0;
    std::size_t line_count = 0;
    const char* last_origin = nullptr;
    bool line_is_blank = true;
  };

  Output(const char* origin, Budget& budget) : budget_(budget), origins_{origin} {}

  /// Appends a part of the source itself.
  void copy(std::string_view source);
  /// Appends text whose lines come from `origins`, the last of which serves for any further ones.
  void write(std::string_view text, std::span<const char* const> origins);

  [[nodiscard]] Mark mark() const;
  /// Drops what was appended since `mark`.
  void rewind(const Mark& mark);

  [[nodiscard]] std::string take_text() { return std::move(text_); }
  [[nodiscard]] std::vector<const char*> take_origins() { return std::move(origins_); }

 private:
  template <typename OriginOf>
  void append(std::string_view text, const OriginOf& origin_of);

  Budget& budget_;
  std::string text_;
  std::vector<const char*> origins_;
  bool line_is_blank_ = true;
};

}  // namespace wgk::lang
