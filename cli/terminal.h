#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lang/value.h"

// All output goes through here, so that no control character from a user's file reaches the
// terminal, and no line lands in the middle of a progress bar.
namespace wgk::cli {

/// Writes a result and a newline to standard output.
void print(std::string_view text);
void print_json(const lang::Value& value);

/// Writes a remark and a newline to standard error.
void note(std::string_view text);
/// "warning: ...", once for each distinct message.
void warn(std::string_view message);

/// Text in aligned columns.
class Table {
 public:
  /// A heading that starts with '>' right-aligns its column. With no headings there is no top row.
  explicit Table(std::vector<std::string> headings = {});

  void add(std::vector<std::string> row) { rows_.push_back(std::move(row)); }

  /// Has no final newline.
  [[nodiscard]] std::string text(std::size_t indent = 0) const;

 private:
  std::vector<bool> right_aligned_;
  std::vector<std::vector<std::string>> rows_;
};

/// One line on standard error, drawn only if that is a terminal, and erased on destruction.
class ProgressBar {
 public:
  ProgressBar() = default;
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  /// `total` is 0 while unknown.
  void update(std::string_view label, std::uint64_t done, std::uint64_t total);

 private:
  std::string line_;
};

}  // namespace wgk::cli
