#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "hub/hub_id.h"
#include "package/source.h"

namespace wgk::hub {

/// The files of build/webgpu at one commit, byte for byte. metadata.json is among them.
struct Snapshot {
  std::string commit;
  package::Files files;
};

/// One repository's folder in huggingface_hub's cache. It takes no lock: each file arrives in one
/// step, and two writers of a commit write the same bytes.
class RepositoryFolder {
 public:
  /// `kind` is "kernels" or "models". Throws Error if a later wgk has marked the folder with a
  /// newer layout.
  RepositoryFolder(const std::filesystem::path& root, std::string_view kind, const HubId& id);

  [[nodiscard]] std::filesystem::path snapshot(const std::string& commit) const;

  /// What `revision` was when last stored.
  [[nodiscard]] std::optional<std::string> commit_of(const std::string& revision) const;
  /// Comes last, so that a revision stays at its old commit until the new one is whole.
  void store_commit(const std::string& revision, const std::string& commit) const;

  /// Makes the folder that `path` is in.
  void prepare(const std::filesystem::path& path) const;
  /// Writes only what differs, so a read-only cache that is up to date serves too.
  void write(const std::filesystem::path& path, const std::string& bytes) const;

 private:
  std::filesystem::path path_;
  std::string_view variable_;  ///< The one that moves this cache.
};

/// A kernel repository's folder. A reader checks all that it reads.
class Cache {
 public:
  Cache(const std::filesystem::path& root, const HubId& id);

  [[nodiscard]] std::filesystem::path folder(const std::string& commit) const;

  /// Nothing if it is missing, unreadable or too large. Not checked against a digest.
  [[nodiscard]] std::optional<std::string> read(const std::string& commit, const std::string& name,
                                                std::uint64_t max_bytes) const;

  /// What `revision` was when last stored, if every file is there and matches its digest.
  [[nodiscard]] std::optional<Snapshot> find(const std::string& revision) const;

  void store(const std::string& revision, const Snapshot& snapshot) const;

 private:
  RepositoryFolder repository_;
};

}  // namespace wgk::hub
