#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "core/files.h"
#include "package/embedded.h"
#include "package/package.h"

namespace wgk::package {
namespace {

/// The chunks of the file at `path` under kernels/; empty if there is none.
std::span<const EmbeddedChunk> chunks_of(std::string_view path) {
  const auto all = embedded_chunks();
  const auto is_of_file = [&](const EmbeddedChunk& chunk) { return chunk.path == path; };
  const auto first = std::ranges::find_if(all, is_of_file);
  return {first, std::find_if_not(first, all.end(), is_of_file)};
}

class BuiltinSource final : public Source {
 public:
  explicit BuiltinSource(const std::string& id) : folder_(id + "/") {}

  bool has(const std::string& file) const override { return !chunks_of(describe(file)).empty(); }

  std::optional<std::string> read(const std::string& file) const override {
    const auto chunks = chunks_of(describe(file));
    if (chunks.empty()) return std::nullopt;
    std::string text;
    for (const EmbeddedChunk& chunk : chunks) text += chunk.text;
    return clean_text(text);
  }

  std::vector<std::string> list() const override {
    std::set<std::string> files;
    for (const EmbeddedChunk& chunk : embedded_chunks()) {
      if (chunk.path.starts_with(folder_)) files.emplace(chunk.path.substr(folder_.size()));
    }
    return {files.begin(), files.end()};
  }

  /// The path under kernels/.
  std::string describe(const std::string& file) const override {
    const bool shared = file.starts_with(common_prefix) && chunks_of(folder_ + file).empty();
    return shared ? file : folder_ + file;
  }

 private:
  std::string folder_;
};

}  // namespace

std::vector<std::string> builtin_ids() {
  constexpr std::string_view manifest = "/manifest.json";
  std::set<std::string> ids;
  for (const EmbeddedChunk& chunk : embedded_chunks()) {
    const std::size_t slash = chunk.path.find('/');
    if (chunk.path.substr(slash) == manifest && !chunk.path.starts_with(common_prefix)) {
      ids.emplace(chunk.path.substr(0, slash));
    }
  }
  return {ids.begin(), ids.end()};
}

PackagePtr find_builtin(std::string_view name) {
  static const std::vector<std::string> ids = builtin_ids();
  // The ids are sorted, so a bare name that several domains have means the one in ai.onnx.
  const auto id = std::ranges::find_if(ids, [&](std::string_view candidate) {
    return candidate == name || candidate.substr(candidate.rfind('.') + 1) == name;
  });
  if (id == ids.end()) return nullptr;

  static std::mutex mutex;
  static std::map<std::string, PackagePtr> loaded;
  const std::scoped_lock lock(mutex);
  PackagePtr& package = loaded[*id];
  if (!package) {
    package = std::make_shared<const Package>(std::make_shared<BuiltinSource>(*id), nullptr,
                                              Package::Origin::builtin);
  }
  return package;
}

}  // namespace wgk::package
