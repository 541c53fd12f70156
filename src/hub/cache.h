#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "hub/hub_id.h"
#include "package/source.h"

namespace wgk::hub {

/// The files of build/webgpu at one commit, byte for byte. metadata.json is among them.
struct Snapshot {
  std::string commit;
  package::Files files;
};

/// One repository's folder in huggingface_hub's cache. It takes no lock: each file arrives in one
/// step, two writers of a commit write the same bytes, and a reader checks all that it reads.
class Cache {
 public:
  /// Throws Error if a later wgk has marked the folder with a newer layout.
  Cache(const std::filesystem::path& root, const HubId& id);

  [[nodiscard]] std::filesystem::path folder(const std::string& commit) const;

  /// Nothing if it is missing, unreadable or too large. Not checked against a digest.
  [[nodiscard]] std::optional<std::string> read(const std::string& commit, const std::string& name,
                                                std::uint64_t max_bytes) const;

  /// What `revision` was when last stored, if every file is there and matches its digest.
  [[nodiscard]] std::optional<Snapshot> find(const std::string& revision) const;

  /// Writes only what differs, so a read-only cache that is up to date serves too.
  void store(const std::string& revision, const Snapshot& snapshot) const;

 private:
  void write(const std::filesystem::path& path, const std::string& bytes) const;

  std::filesystem::path repository_;
};

}  // namespace wgk::hub
