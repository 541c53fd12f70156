#include "gpu/shader_error.h"

#include <algorithm>

#include <fmt/format.h>

#include "gpu/native.h"

namespace wgk::gpu {
namespace {

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

}  // namespace

std::vector<std::string_view> trimmed_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    lines.push_back(trimmed(text.substr(0, end)));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

std::string describe_shader_error(const plan::Shader& shader, std::string_view report) {
  const auto [cause, line, out_of_memory] = native::read_report(report);
  const std::vector<std::string_view> lines = trimmed_lines(shader.wgsl);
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
