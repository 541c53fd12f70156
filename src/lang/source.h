#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "lang/template.h"

namespace wgk::lang {

/// A template's text with its includes in place, which knows where each part came from.
class Source {
 public:
  Source(const std::string& path, const FileReader& read);

  [[nodiscard]] const std::string& text() const { return text_; }

  // `position` points into text(), or just past it.
  [[nodiscard]] SourceLine line_at(const char* position) const;
  /// "file:line:column"
  [[nodiscard]] std::string place_at(const char* position) const;

 private:
  struct File {
    std::string path;
    std::string text;
    std::vector<std::size_t> line_starts;
  };

  /// From `offset` on, text_ is a copy of a file from `file_offset` on.
  struct Part {
    std::size_t offset = 0;
    std::size_t file = 0;
    std::size_t file_offset = 0;
  };

  class Builder;

  [[nodiscard]] Part part_at(const char* position) const;
  [[nodiscard]] int line_of(const Part& part) const;
  [[nodiscard]] std::string place_of(const Part& part) const;

  std::string text_;
  std::vector<File> files_;
  std::vector<Part> parts_;
};

}  // namespace wgk::lang
