#include "hub/model_files.h"

#include <charconv>
#include <system_error>
#include <tuple>
#include <utility>

#include <fmt/ranges.h>

#include "core/fail.h"
#include "core/files.h"
#include "hub/sha256.h"

namespace wgk::hub {
namespace {

namespace fs = std::filesystem;

bool is_cached(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable);
}

/// What the Hub says of a file's contents.
struct Fingerprint {
  std::uint64_t size_bytes = 0;
  std::string digest;  ///< SHA-256 for a large file, and Git's SHA-1 for any other.

  [[nodiscard]] Hasher start_hash() const {
    if (digest.size() == 64) return Hasher(Hasher::Algorithm::sha256);
    Hasher hasher(Hasher::Algorithm::sha1);
    hasher.add(fmt::format("blob {}{}", size_bytes, '\0'));
    return hasher;
  }
};

Fingerprint fingerprint_in(const Download& description, const std::string& name) {
  Fingerprint print{.digest = description.etag.substr(description.etag.starts_with("W/") ? 2 : 0)};
  std::erase(print.digest, '"');
  const std::string& size = description.size;
  const auto parsed = std::from_chars(size.data(), size.data() + size.size(), print.size_bytes);
  const bool is_digest = (print.digest.size() == 64 || print.digest.size() == 40) &&
                         print.digest.find_first_not_of("0123456789abcdef") == std::string::npos;
  if (parsed.ec != std::errc() || !is_digest) {
    fail(Error::Kind::network,
         "the server gives no size or no digest for {}\n  check that HF_ENDPOINT is a Hub", name);
  }
  return print;
}

}  // namespace

std::optional<ModelId> parse_model_id(std::string_view name, std::string_view revision) {
  const std::size_t colon = name.find(':');
  const std::string_view repository = name.substr(0, colon);
  const std::optional<HubId> id = parse_hub_id(repository, revision, "main");
  if (!id) return std::nullopt;
  if (colon != std::string_view::npos) {
    const std::string_view file = name.substr(colon + 1);
    if (!is_plain_path(file)) fail("{}: {:?} is not a path in a repository", repository, file);
    return ModelId{*id, std::string(file)};
  }
  // "a/b" may be a mistyped path, which should not go to the network.
  std::error_code unreadable;
  const bool has_revision = !revision.empty() || name.find('@') != std::string_view::npos;
  if (!has_revision && (name.ends_with(".onnx") || fs::exists(id->owner, unreadable))) {
    return std::nullopt;
  }
  return ModelId{*id, ""};
}

ModelFiles::ModelFiles(ModelId id, const LoadOptions& options)
    : id_(std::move(id)),
      client_(id_.repository, settings_, options, RepositoryKind::model),
      cache_(settings_.model_cache, "models", id_.repository) {
  const bool has_copy = find_cached_model();
  if (has_copy && (settings_.offline || is_commit(id_.repository.revision))) return;
  const auto cached = std::pair(commit_, model_name_);
  try {
    // With a copy at hand, the user should not wait through retries.
    fetch_model(/*retry=*/!has_copy);
  } catch (const Unavailable& error) {
    if (!has_copy) throw;
    std::tie(commit_, model_name_) = cached;
    warnings_.push_back(fmt::format("{}: {}\n  using the cached copy, of commit {}",
                                    id_.repository.text(), error.what(), commit_));
  }
}

fs::path ModelFiles::model() const {
  return cache_.snapshot(commit_) / model_name_;
}

fs::path ModelFiles::fetch_beside(const fs::path& location) {
  const std::string name = (fs::path(model_name_).parent_path() / location).generic_string();
  if (!is_plain_path(name)) fail("{:?} is not a path in a repository", name);
  fs::path path = cache_.snapshot(commit_) / name;
  if (!is_cached(path)) download(name, look_up(commit_, name, /*retry=*/true));
  return path;
}

void ModelFiles::keep() const {
  cache_.store_commit(id_.repository.revision, commit_);
}

std::vector<std::string> ModelFiles::candidates() const {
  if (!id_.file.empty()) return {id_.file};
  return {"onnx/model.onnx", "model.onnx"};
}

bool ModelFiles::find_cached_model() {
  commit_ = cache_.commit_of(id_.repository.revision).value_or("");
  if (commit_.empty()) return false;
  for (const std::string& name : candidates()) {
    model_name_ = name;
    if (is_cached(model())) return true;
  }
  return false;
}

void ModelFiles::fetch_model(bool retry) {
  for (const std::string& name : candidates()) {
    Download description;
    try {
      description = look_up(id_.repository.revision, name, retry);
    } catch (const MissingFile&) {
      continue;
    }
    // A branch can move between two requests, so all that follows is fetched by commit.
    commit_ = checked_commit(id_.repository.revision, description);
    model_name_ = name;
    std::error_code absent;
    if (fs::file_size(model(), absent) != fingerprint_in(description, name).size_bytes || absent) {
      download(name, description);
    }
    return;
  }
  fail(Error::Kind::network,
       "that revision has no {}\n  name its file as in {}/{}:FOLDER/FILE.onnx",
       fmt::join(candidates(), " or "), id_.repository.owner, id_.repository.name);
}

Download ModelFiles::look_up(const std::string& revision, const std::string& name, bool retry) {
  if (settings_.offline) {
    fail(Error::Kind::network,
         "HF_HUB_OFFLINE is set, and {} has no copy of {}\n  run the model once while online",
         settings_.model_cache.string(), name);
  }
  return client_.download({.revision = revision,
                           .name = name,
                           .stall_timeout = settings_.lookup_timeout,
                           .retry = retry,
                           .headers_only = true});
}

void ModelFiles::download(const std::string& name, const Download& description) {
  const Fingerprint print = fingerprint_in(description, name);
  const fs::path path = cache_.snapshot(commit_) / name;
  cache_.prepare(path);
  std::optional<PendingFile> file(std::in_place, path);
  Hasher hasher = print.start_hash();
  const auto sink = [&](std::uint64_t offset, std::string_view bytes) {
    if (offset == 0) {
      file.emplace(path);
      hasher = print.start_hash();
    }
    file->write(bytes);
    hasher.add(bytes);
  };
  std::ignore = client_.download({.revision = commit_,
                                  .name = name,
                                  .max_bytes = print.size_bytes,
                                  .stall_timeout = settings_.download_timeout,
                                  .sink = sink});
  if (std::move(hasher).hex() != print.digest) {
    fail(Error::Kind::network,
         "{} does not match its digest\n  it was damaged on the way, and is not cached", name);
  }
  file->commit();
}

}  // namespace wgk::hub
