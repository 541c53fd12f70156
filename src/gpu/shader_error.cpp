#include "gpu/shader_error.h"

#include <algorithm>
#include <charconv>
#include <vector>

#include <fmt/ranges.h>

namespace wgk::gpu {
namespace {

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

std::vector<std::string_view> trimmed_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    lines.push_back(trimmed(text.substr(0, end)));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

/// The report quotes source as "12 │ code". The narrowest place is quoted with carets under it.
std::size_t blamed_line(std::string_view report) {
  std::size_t first = 0;
  std::size_t quoted = 0;
  std::size_t underlined = 0;
  for (const std::string_view line : trimmed_lines(report)) {
    const std::size_t gutter = line.find("│");
    if (gutter == std::string_view::npos) continue;
    if (gutter > 0) {
      std::from_chars(line.data(), line.data() + gutter, quoted);
      if (first == 0) first = quoted;
    } else if (line.find("^ ") != std::string_view::npos || line.ends_with('^')) {
      if (line.find("─") == std::string_view::npos) underlined = quoted;
    }
  }
  return underlined != 0 ? underlined : first;
}

bool is_boilerplate(std::string_view line) {
  return line.empty() || line == "Validation Error" || line == "Caused by:" || line == "·" ||
         line.starts_with("In wgpu") || line.starts_with("┌─") ||
         line.find("│") != std::string_view::npos;
}

}  // namespace

std::string summarize_report(std::string_view report) {
  std::vector<std::string_view> causes;
  for (std::string_view line : trimmed_lines(report)) {
    if (is_boilerplate(line)) continue;
    for (const std::string_view prefix :
         {"Shader '' parsing error: ", "Shader validation error: ", "= "}) {
      if (line.starts_with(prefix)) line.remove_prefix(prefix.size());
    }
    if (std::ranges::find(causes, line) == causes.end()) causes.push_back(line);
  }
  return fmt::format("{}", fmt::join(causes, ": "));
}

std::string describe_shader_error(const plan::Shader& shader, std::string_view report) {
  const std::string cause = summarize_report(report);
  const std::vector<std::string_view> lines = trimmed_lines(shader.wgsl);
  const std::size_t line = blamed_line(report);
  if (line == 0 || line > lines.size()) {
    return fmt::format("{}: the shader does not compile: {}", shader.file, cause);
  }

  std::string place = shader.file;
  if (line <= shader.origins.size() && shader.origins[line - 1].line > 0) {
    place = fmt::format("{}:{}", shader.origins[line - 1].file, shader.origins[line - 1].line);
  }
  return fmt::format("{}: the shader does not compile: {}\n  rendered as line {}: {:.200}", place,
                     cause, line, lines[line - 1]);
}

}  // namespace wgk::gpu
