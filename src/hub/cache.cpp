#include "hub/cache.h"

#include <system_error>
#include <utility>

#include "core/fail.h"
#include "core/files.h"
#include "hub/metadata.h"
#include "lang/json.h"

namespace wgk::hub {
namespace {

namespace fs = std::filesystem;

constexpr int layout_version = 1;
constexpr const char* marker_name = "wgk-cache.json";
constexpr std::uint64_t max_ref_bytes = 64;

/// Damage in a cache is no error: the entry is fetched again.
template <typename Read>
auto unless_damaged(const Read& read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<std::string> try_read(const fs::path& path, std::uint64_t max_bytes) {
  return unless_damaged([&] { return read_file(path, max_bytes); });
}

}  // namespace

RepositoryFolder::RepositoryFolder(const fs::path& root, std::string_view kind, const HubId& id)
    : path_(root / fmt::format("{}--{}--{}", kind, id.owner, id.name)),
      variable_(kind == "kernels" ? "KERNELS_CACHE" : "HF_HUB_CACHE") {
  const fs::path marker = path_ / marker_name;
  const auto version =
      unless_damaged([&] { return lang::read_json_file(marker)["version"].as_integer(); });
  if (version > layout_version) {
    fail(
        "{}: version is {}, but this wgk reads up to {}\n  upgrade wgk, or set {} to another "
        "folder",
        marker.string(), *version, layout_version, variable_);
  }
}

fs::path RepositoryFolder::snapshot(const std::string& commit) const {
  return path_ / "snapshots" / commit;
}

std::optional<std::string> RepositoryFolder::commit_of(const std::string& revision) const {
  if (is_commit(revision)) return revision;
  const auto commit = try_read(path_ / "refs" / revision, max_ref_bytes);
  return commit && is_commit(*commit) ? commit : std::nullopt;
}

void RepositoryFolder::store_commit(const std::string& revision, const std::string& commit) const {
  if (!is_commit(revision)) write(path_ / "refs" / revision, commit);
}

void RepositoryFolder::prepare(const fs::path& path) const {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (error) {
    fail("{}: cannot make the folder: {}\n  set {} to a folder that you can write",
         path.parent_path().string(), error.message(), variable_);
  }
  const std::string marker = fmt::format("{{\"version\": {}}}\n", layout_version);
  if (try_read(path_ / marker_name, marker.size()) != marker) {
    write_file_atomically(path_ / marker_name, marker);
  }
}

void RepositoryFolder::write(const fs::path& path, const std::string& bytes) const {
  if (try_read(path, bytes.size()) == bytes) return;
  prepare(path);
  write_file_atomically(path, bytes);
}

Cache::Cache(const fs::path& root, const HubId& id) : repository_(root, "kernels", id) {}

fs::path Cache::folder(const std::string& commit) const {
  return repository_.snapshot(commit) / "build" / "webgpu";
}

std::optional<std::string> Cache::read(const std::string& commit, const std::string& name,
                                       std::uint64_t max_bytes) const {
  return try_read(folder(commit) / name, max_bytes);
}

std::optional<Snapshot> Cache::find(const std::string& revision) const {
  const std::optional<std::string> commit = repository_.commit_of(revision);
  if (!commit) return std::nullopt;
  Snapshot snapshot{.commit = *commit};
  const std::string& metadata = snapshot.files["metadata.json"] =
      read(snapshot.commit, "metadata.json", max_metadata_bytes).value_or("");
  const auto listed = unless_damaged([&] { return listed_files(metadata); });
  if (!listed) return std::nullopt;

  std::uint64_t bytes_left = max_package_bytes;
  for (const ListedFile& file : *listed) {
    auto bytes = read(snapshot.commit, file.name, bytes_left);
    if (!bytes || !file.matches(*bytes)) return std::nullopt;
    bytes_left -= bytes->size();
    snapshot.files[file.name] = *std::move(bytes);
  }
  return snapshot;
}

void Cache::store(const std::string& revision, const Snapshot& snapshot) const {
  for (const auto& [name, bytes] : snapshot.files) {
    repository_.write(folder(snapshot.commit) / name, bytes);
  }
  repository_.store_commit(revision, snapshot.commit);
}

}  // namespace wgk::hub
