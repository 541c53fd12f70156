#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <set>

#include "core/clean_text.h"
#include "package/embedded.h"
#include "package/package.h"

namespace wgk::package {
namespace {

// A look-up is a binary search, so that starting up takes no longer as the library grows.

constexpr std::string_view manifest_suffix = "/manifest.json";

/// Where a bare name is looked for, in order.
constexpr std::array<std::string_view, 2> builtin_domains{"ai.onnx", "com.microsoft"};

/// The chunks of the file at `path` under kernels/; empty if there is none.
std::span<const EmbeddedChunk> chunks_of(std::string_view path) {
  return std::ranges::equal_range(embedded_chunks(), path, {}, &EmbeddedChunk::path);
}

std::span<const EmbeddedChunk> chunks_under(std::string_view folder) {
  const auto start = [&](const EmbeddedChunk& chunk) {
    return chunk.path.substr(0, folder.size());
  };
  return std::ranges::equal_range(embedded_chunks(), folder, {}, start);
}

bool is_builtin_id(std::string_view id) {
  const std::string path = std::string(id).append(manifest_suffix);
  return id.find('/') == std::string_view::npos && !path.starts_with(common_prefix) &&
         !chunks_of(path).empty();
}

std::optional<std::string> builtin_id_of(std::string_view name) {
  if (is_builtin_id(name)) return std::string(name);
  for (const std::string_view domain : builtin_domains) {
    std::string id = std::string(domain).append(".").append(name);
    if (is_builtin_id(id)) return id;
  }
  return std::nullopt;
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
    for (const EmbeddedChunk& chunk : chunks_under(folder_)) {
      files.emplace(chunk.path.substr(folder_.size()));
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
  std::set<std::string> ids;
  for (const EmbeddedChunk& chunk : embedded_chunks()) {
    const std::string_view folder = chunk.path.substr(0, chunk.path.find('/'));
    if (chunk.path.ends_with(manifest_suffix) && is_builtin_id(folder)) ids.emplace(folder);
  }
  return {ids.begin(), ids.end()};
}

PackagePtr find_builtin(std::string_view name) {
  const std::optional<std::string> id = builtin_id_of(name);
  if (!id) return nullptr;

  // Each has a lock of its own, so that threads can parse different ones.
  struct Entry {
    std::mutex parsing;
    PackagePtr package;
  };
  static std::mutex mutex;
  static std::map<std::string, Entry> loaded;
  std::unique_lock finding(mutex);
  Entry& entry = loaded[*id];
  finding.unlock();
  const std::scoped_lock lock(entry.parsing);
  if (!entry.package) {
    entry.package = std::make_shared<const Package>(std::make_shared<BuiltinSource>(*id), nullptr,
                                                    Package::Origin::builtin);
  }
  return entry.package;
}

}  // namespace wgk::package
