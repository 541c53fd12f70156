#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "hub/http.h"
#include "hub/hub_id.h"
#include "hub/settings.h"
#include "wgk/error.h"
#include "wgk/load_options.h"

namespace wgk::hub {

/// The Hub is down or out of reach. Unlike a refusal, this says nothing against a cached copy.
class Unavailable : public Error {
 public:
  explicit Unavailable(const std::string& message) : Error(Kind::network, message) {}
};

/// The repository has that revision, but no such file in it.
class MissingFile : public Error {
 public:
  explicit MissingFile(const std::string& message) : Error(Kind::network, message) {}
};

/// Throws Error unless `options` allow running this owner's packages.
void require_trust(std::string_view owner, const LoadOptions& options);

/// A kernel repository's files are in build/webgpu, and need trust. A model's need none.
enum class RepositoryKind { kernel, model };

struct FileRequest {
  std::string revision;
  std::string name;
  std::uint64_t max_bytes = 0;
  std::chrono::seconds stall_timeout{};
  bool retry = true;
  bool headers_only = false;
  BodySink sink;  ///< If set, it gets the bytes.
};

struct Download {
  std::string bytes;
  /// What the server said of the revision and the file; unchecked, and may be empty.
  std::string commit;
  std::string etag;
  std::string size;
};

/// The commit that a download of `revision` came from. Throws Error if the server named none.
[[nodiscard]] std::string checked_commit(const std::string& revision, const Download& download);

/// Downloads files of one repository. Its arguments must outlive it.
class Client {
 public:
  Client(const HubId& id, const Settings& settings, const LoadOptions& options,
         RepositoryKind kind = RepositoryKind::kernel);

  /// Follows redirects, and retries what may pass. Throws Unavailable, MissingFile or Error.
  [[nodiscard]] Download download(const FileRequest& file);

 private:
  [[nodiscard]] std::string path_of(const FileRequest& file) const;
  [[nodiscard]] HttpResponse follow_redirects(const FileRequest& file);
  [[nodiscard]] Url redirect_target(const Url& from, const std::string& location) const;
  [[noreturn]] void fail_refused(const FileRequest& file, const HttpResponse& response) const;

  const HubId& id_;
  const Settings& settings_;
  const LoadOptions& options_;
  RepositoryKind kind_;
  Url root_;  ///< The folder of the endpoint that has repositories of that kind.
  Transport send_;
};

}  // namespace wgk::hub
