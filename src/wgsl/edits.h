#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wgk::wgsl {

/// Changes to a shader that keep every line at its number, so a compiler's errors still map to the
/// template. Places are views into the source, and must not overlap.
class Edits {
 public:
  explicit Edits(std::string_view source) : source_(source) {}

  void replace(std::string_view place, std::string_view text);
  void insert_before(std::string_view place, std::string_view text);
  void insert_after(std::string_view place, std::string_view text);
  /// Adds declarations after the last line.
  void append(std::string_view text) { appendix_ += text; }

  [[nodiscard]] std::string apply() const;

 private:
  struct Edit {
    std::size_t offset;
    std::size_t length;
    std::string text;
  };

  std::string_view source_;
  std::vector<Edit> edits_;
  std::string appendix_;
};

}  // namespace wgk::wgsl
