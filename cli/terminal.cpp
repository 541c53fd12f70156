#include "terminal.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <set>
#include <utility>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

#include "core/fail.h"
#include "lang/json.h"

namespace wgk::cli {
namespace {

std::mutex screen_mutex;
std::string visible_bar;

bool stderr_is_terminal() {
#ifdef _WIN32
  return _isatty(_fileno(stderr)) != 0;
#else
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
#endif
}

bool is_continuation(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

/// Removes one UTF-8 character from the front of `text`. Returns "" for a stray byte.
std::string_view take_character(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const std::size_t length = lead < 0x80 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  const std::string_view character = text.substr(0, length);
  const bool valid = (lead < 0x80 || (lead >= 0xC2 && lead <= 0xF4)) &&
                     character.size() == length &&
                     std::ranges::all_of(character.substr(1), is_continuation);
  text.remove_prefix(valid ? length : 1);
  return valid ? character : "";
}

/// Spells control characters, but for those in `kept`, as JSON does, so that JSON stays valid.
std::string printable(std::string_view text, std::string_view kept = "") {
  std::string result;
  while (!text.empty()) {
    const std::string_view character = take_character(text);
    if (character.empty()) {
      result += "\\ufffd";
      continue;
    }
    const auto code = static_cast<unsigned char>(character.back());
    const bool control = character.size() == 1 ? code < 0x20 || code == 0x7F
                                               : character.front() == '\xC2' && code < 0xA0;
    const bool escaped = control && kept.find(character) == std::string_view::npos;
    result += escaped ? fmt::format("\\u{:04x}", code) : std::string(character);
  }
  return result;
}

bool write(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
         std::fflush(stream) == 0;
}

/// Needs screen_mutex held.
void show_bar(std::string line) {
  if (line == visible_bar) return;
  visible_bar = std::move(line);
  write(stderr, "\r\x1b[K" + visible_bar);
}

bool write_line(std::FILE* stream, std::string_view text) {
  const std::scoped_lock lock(screen_mutex);
  const std::string bar = visible_bar;
  show_bar("");
  const bool written = write(stream, printable(text, "\n\t") + '\n');
  show_bar(bar);
  return written;
}

std::size_t width(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, is_continuation));
}

}  // namespace

void print(std::string_view text) {
  if (!write_line(stdout, text)) fail("cannot write to standard output");
}

void print_json(const lang::Value& value) {
  print(lang::to_json(value, 2));
}

void note(std::string_view text) {
  write_line(stderr, text);
}

void warn(std::string_view message) {
  static std::mutex mutex;
  static std::set<std::string> given;
  const std::scoped_lock lock(mutex);
  if (given.emplace(message).second) note(fmt::format("warning: {}", message));
}

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    right_aligned_.push_back(heading.starts_with('>'));
    if (right_aligned_.back()) heading.erase(0, 1);
  }
  if (!headings.empty()) add(std::move(headings));
}

std::string Table::text(std::size_t indent) const {
  std::vector<std::size_t> widths;
  for (const auto& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], width(printable(row[i])));
    }
  }

  std::string text;
  for (const auto& row : rows_) {
    std::string line(indent, ' ');
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      const std::string gap(widths[i] - width(cell), ' ');
      line += i < right_aligned_.size() && right_aligned_[i] ? gap + cell : cell + gap;
      line += "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  if (!text.empty()) text.pop_back();
  return text;
}

ProgressBar::~ProgressBar() {
  const std::scoped_lock lock(screen_mutex);
  if (visible_bar == line_) show_bar("");
}

void ProgressBar::update(std::string_view label, std::uint64_t done, std::uint64_t total) {
  static const bool drawn = stderr_is_terminal();
  if (!drawn) return;

  constexpr std::uint64_t cells = 20;
  const std::uint64_t percent = total == 0 ? 0 : 100 * std::min(done, total) / total;
  const std::scoped_lock lock(screen_mutex);
  // At most 79 columns, since a line that wraps cannot be erased.
  line_ = fmt::format("[{:<{}}] {:3}% {:.51}", std::string(percent * cells / 100, '#'), cells,
                      percent, printable(label));
  show_bar(line_);
}

}  // namespace wgk::cli
