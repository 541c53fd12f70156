#include "hub/pull.h"

#include <optional>
#include <utility>
#include <vector>

#include "core/fail.h"
#include "hub/cache.h"
#include "hub/client.h"
#include "hub/metadata.h"
#include "hub/settings.h"

namespace wgk::hub {
namespace {

struct Fetched {
  Snapshot snapshot;
  std::filesystem::path folder;
  std::vector<std::string> warnings;
};

class Puller {
 public:
  Puller(const HubId& id, const LoadOptions& options)
      : id_(id), client_(id, settings_, options), cache_(settings_.cache, id) {}

  Fetched fetch() {
    Snapshot snapshot = current_snapshot();
    std::filesystem::path folder = cache_.folder(snapshot.commit);
    return {std::move(snapshot), std::move(folder), warnings_};
  }

 private:
  Snapshot current_snapshot();
  Snapshot download(bool retry);
  std::string checked_file(const std::string& commit, const ListedFile& file,
                           std::uint64_t max_bytes);

  const HubId& id_;
  Settings settings_ = settings_from_environment();
  Client client_;
  Cache cache_;
  std::vector<std::string> warnings_;
};

Snapshot Puller::current_snapshot() {
  std::optional<Snapshot> cached = cache_.find(id_.revision);
  if (cached && (settings_.offline || is_commit(id_.revision))) return *std::move(cached);
  if (settings_.offline) {
    fail(Error::Kind::network,
         "HF_HUB_OFFLINE is set, and {} has no intact copy\n  pull it once while online",
         settings_.cache.string());
  }
  try {
    // With a copy at hand, the user should not wait through retries.
    Snapshot snapshot = download(/*retry=*/!cached);
    cache_.store(id_.revision, snapshot);
    return snapshot;
  } catch (const Unavailable& error) {
    if (!cached) throw;
    warnings_.push_back(fmt::format("{}: {}\n  using the cached copy, of commit {}", id_.text(),
                                    error.what(), cached->commit));
    return *std::move(cached);
  }
}

Snapshot Puller::download(bool retry) {
  const Download metadata = client_.download({.revision = id_.revision,
                                              .name = "metadata.json",
                                              .max_bytes = max_metadata_bytes,
                                              .stall_timeout = settings_.lookup_timeout,
                                              .retry = retry});
  // A branch can move between two requests, so the other files are fetched by commit.
  Snapshot snapshot{.commit = checked_commit(id_.revision, metadata),
                    .files = {{"metadata.json", metadata.bytes}}};
  std::uint64_t bytes_left = max_package_bytes;
  for (const ListedFile& file : listed_files(metadata.bytes)) {
    snapshot.files[file.name] = checked_file(snapshot.commit, file, bytes_left);
    bytes_left -= snapshot.files[file.name].size();
  }
  return snapshot;
}

std::string Puller::checked_file(const std::string& commit, const ListedFile& file,
                                 std::uint64_t max_bytes) {
  std::optional<std::string> cached = cache_.read(commit, file.name, max_bytes);
  if (cached && file.matches(*cached)) return *std::move(cached);

  Download download = client_.download({.revision = commit,
                                        .name = file.name,
                                        .max_bytes = max_bytes,
                                        .stall_timeout = settings_.download_timeout});
  if (!file.matches(download.bytes)) {
    fail(Error::Kind::network,
         "{} does not match its digest in metadata.json\n"
         "  it was changed after packing or damaged on the way; nothing was cached",
         file.name);
  }
  return std::move(download.bytes);
}

}  // namespace

Pulled pull(const HubId& id, const LoadOptions& options) {
  Fetched fetched = at_place(id.text(), [&] {
    require_trust(id.owner, options);
    return Puller(id, options).fetch();
  });
  const auto source = package::memory_source(id.text(), std::move(fetched.snapshot.files));
  return {.package = package::open_source(source, options.templates, std::move(fetched.warnings)),
          .commit = fetched.snapshot.commit,
          .folder = fetched.folder};
}

}  // namespace wgk::hub
