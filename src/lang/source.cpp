#include "lang/source.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/ranges.h>

#include "core/fail.h"
#include "core/shape.h"
#include "lang/limits.h"
#include "lang/text.h"

namespace wgk::lang {
namespace {

constexpr std::string_view blanks = " \t";

struct Include {
  std::size_t tag = 0;
  /// The text that it replaces: the tag, and the white space that goes with it.
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string path;
};

/// The include whose `{%` is at `tag`, if that is one.
std::optional<Include> match_include(std::string_view text, std::size_t tag) {
  std::string_view before = text.substr(0, tag);
  std::string_view rest = text.substr(tag + 2);
  const auto accept = [&](std::string_view word) {
    rest = trim_start(rest);
    if (!rest.starts_with(word)) return false;
    rest.remove_prefix(word.size());
    return true;
  };
  const bool strips_before = rest.starts_with('-') && accept("-");
  if (!accept("include")) return std::nullopt;
  const char quote = accept("\"") ? '"' : accept("'") ? '\'' : '\0';
  const std::size_t path_size = rest.find(quote);
  if (quote == '\0' || path_size == npos) return std::nullopt;
  const std::string_view path = rest.substr(0, path_size);
  rest.remove_prefix(path_size + 1);
  const bool strips_after = accept("-%}");
  if (!strips_after && !accept("%}")) return std::nullopt;

  const std::string_view line_before = trim_end(before, blanks);
  const std::string_view line_after = trim_start(rest, blanks);
  if ((line_before.empty() || line_before.ends_with('\n')) &&
      (line_after.empty() || line_after.starts_with('\n'))) {
    before = line_before;
    rest = line_after.substr(line_after.empty() ? 0 : 1);
  }
  if (strips_before) before = trim_end(before);
  if (strips_after) rest = trim_start(rest);
  return Include{tag, before.size(), text.size() - rest.size(), std::string(path)};
}

/// The first include from `from` on that is not in a comment.
std::optional<Include> find_include(std::string_view text, std::size_t from) {
  const std::size_t last_comment_end = text.rfind("#}");
  for (std::size_t at = text.find('{', from); at != npos; at = text.find('{', at + 1)) {
    const std::string_view opening = text.substr(at, 2);
    if (opening == "{#" && last_comment_end != npos && last_comment_end >= at + 2) {
      at = text.find("#}", at + 2);
    } else if (opening == "{%") {
      if (auto include = match_include(text, at)) return include;
    }
  }
  return std::nullopt;
}

/// The normalised path from the package's root. One that begins with a dot starts beside `from`.
std::string resolve(const std::string& path, const std::string& from) {
  const std::string full =
      path.starts_with('.') ? from.substr(0, from.rfind('/') + 1) + path : path;
  if (full.size() > max_path_bytes) {
    fail("the path \"{}\" is longer than the limit of {} bytes", abbreviate(full), max_path_bytes);
  }
  bool inside = !full.starts_with('/') && full.find_first_of({"\\:\0", 3}) == npos;
  std::vector<std::string_view> names;
  for (std::string_view rest = full; inside && !rest.empty();) {
    const std::string_view name = rest.substr(0, rest.find('/'));
    rest.remove_prefix(std::min(name.size() + 1, rest.size()));
    if (name == "..") {
      inside = !names.empty();
      if (inside) names.pop_back();
    } else if (!name.empty() && name != ".") {
      names.push_back(name);
    }
  }
  if (!inside || names.empty()) fail("\"{}\" is not a file inside the package", path);
  return fmt::to_string(fmt::join(names, "/"));
}

}  // namespace

class Source::Builder {
 public:
  Builder(Source& source, const FileReader& read) : source_(source), read_(read) {}

  /// Reads a file, and gives its index.
  std::size_t open(const std::string& path) {
    if (std::ranges::find(open_paths_, path) != open_paths_.end()) {
      fail("the includes form a cycle: {} -> {}", fmt::join(open_paths_, " -> "), path);
    }
    if (open_paths_.size() > max_include_depth) {
      fail("includes nest deeper than the limit of {}", max_include_depth);
    }
    if (source_.files_.size() > max_include_count) {
      fail("there are more includes than the limit of {}", max_include_count);
    }
    File file{.path = path, .text = read_(path), .line_starts = {0}};
    read_bytes_ += file.text.size();
    if (read_bytes_ > max_source_bytes) {
      fail("{} makes the template larger than the limit of {}", path,
           format_bytes(max_source_bytes));
    }
    for (std::size_t i = 0; i < file.text.size(); ++i) {
      if (file.text[i] == '\n') file.line_starts.push_back(i + 1);
    }
    source_.files_.push_back(std::move(file));
    return source_.files_.size() - 1;
  }

  void append(std::size_t file) {
    // Copies, since opening another file moves this one.
    const std::string text = source_.files_[file].text;
    const std::string path = source_.files_[file].path;
    std::size_t copied = 0;
    const auto copy_up_to = [&](std::size_t end) {
      source_.parts_.push_back({source_.text_.size(), file, copied});
      source_.text_.append(text, copied, std::max(end, copied) - copied);
    };

    open_paths_.push_back(path);
    while (const std::optional<Include> include = find_include(text, copied)) {
      copy_up_to(include->begin);
      append(open_included(*include, file));
      copied = include->end;
    }
    copy_up_to(text.size());
    open_paths_.pop_back();
  }

 private:
  std::size_t open_included(const Include& include, std::size_t from_file) {
    try {
      return open(resolve(include.path, open_paths_.back()));
    } catch (const Error& error) {
      const Part tag{.file = from_file, .file_offset = include.tag};
      fail(error.kind(), "{}: {}", source_.place_of(tag), error.what());
    }
  }

  Source& source_;
  const FileReader& read_;
  std::vector<std::string> open_paths_;
  std::size_t read_bytes_ = 0;
};

Source::Source(const std::string& path, const FileReader& read) {
  Builder builder(*this, read);
  builder.append(builder.open(resolve(path, "")));
}

Source::Part Source::part_at(const char* position) const {
  const auto offset = static_cast<std::size_t>(position - text_.data());
  const Part& part = *std::prev(std::ranges::upper_bound(parts_, offset, {}, &Part::offset));
  return {offset, part.file, part.file_offset + (offset - part.offset)};
}

int Source::line_of(const Part& part) const {
  const std::vector<std::size_t>& starts = files_[part.file].line_starts;
  return static_cast<int>(std::ranges::upper_bound(starts, part.file_offset) - starts.begin());
}

std::string Source::place_of(const Part& part) const {
  const File& file = files_[part.file];
  const int line = line_of(part);
  const std::string_view before = std::string_view(file.text).substr(0, part.file_offset);
  const std::size_t column = count_characters(before.substr(file.line_starts[line - 1])) + 1;
  return fmt::format("{}:{}:{}", file.path, line, column);
}

SourceLine Source::line_at(const char* position) const {
  const Part part = part_at(position);
  return {files_[part.file].path, line_of(part)};
}

std::string Source::place_at(const char* position) const {
  return place_of(part_at(position));
}

std::string inline_includes(const std::string& path, const FileReader& read) {
  return Source(path, read).text();
}

}  // namespace wgk::lang
