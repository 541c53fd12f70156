#include "package/source.h"

#include <algorithm>
#include <utility>

#include "core/clean_text.h"
#include "core/fail.h"
#include "core/shape.h"
#include "package/size_limits.h"

namespace wgk::package {
namespace {

class MemorySource final : public Source {
 public:
  MemorySource(std::string label, Files files)
      : label_(std::move(label)), files_(std::move(files)) {}

  bool has(const std::string& file) const override { return files_.contains(file); }

  std::optional<std::string> read(const std::string& file) const override {
    const auto found = files_.find(file);
    if (found == files_.end()) return std::nullopt;
    if (found->second.size() > max_file_bytes) {
      fail("{}: the file is larger than the limit of {}", describe(file),
           format_bytes(max_file_bytes));
    }
    return clean_text(found->second);
  }

  std::vector<std::string> list() const override {
    std::vector<std::string> names;
    names.reserve(files_.size());
    for (const auto& [name, text] : files_) names.push_back(name);
    return names;
  }

  std::string describe(const std::string& file) const override { return label_ + "/" + file; }

 private:
  std::string label_;
  Files files_;
};

}  // namespace

void check_file_name(std::string_view file) {
  if (file.size() > max_name_length) {
    fail("a file name has {} characters; the limit is {}", file.size(), max_name_length);
  }
  const std::string enclosed = fmt::format("/{}/", file);
  const auto has = [&](std::string_view part) { return enclosed.find(part) != std::string::npos; };
  const auto is_control = [](unsigned char letter) { return letter < ' '; };
  // Windows ignores a dot or space at the end of a name. This rule covers "." and ".." too.
  if (has("//") || has("./") || has(" /") || has("\\") || has(":") ||
      std::ranges::any_of(file, is_control)) {
    fail(
        "\"{}\" is not a file name inside the package\n"
        "  write a relative path with \"/\" between folders, and no \".\" or \"..\"",
        file);
  }
}

SourcePtr memory_source(std::string label, Files files) {
  return std::make_shared<MemorySource>(std::move(label), std::move(files));
}

}  // namespace wgk::package
