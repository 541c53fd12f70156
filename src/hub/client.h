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

/// Throws Error unless `options` allow running this owner's packages.
void require_trust(std::string_view owner, const LoadOptions& options);

struct FileRequest {
  std::string revision;
  std::string name;  ///< In build/webgpu.
  std::uint64_t max_bytes = 0;
  std::chrono::seconds stall_timeout{};
  bool retry = true;
};

struct Download {
  std::string bytes;
  std::string commit;  ///< What the server said the revision is; unchecked.
};

/// Downloads files of one repository. Its arguments must outlive it.
class Client {
 public:
  Client(const HubId& id, const Settings& settings, const LoadOptions& options);

  /// Follows redirects, and retries what may pass. Throws Unavailable or Error.
  [[nodiscard]] Download download(const FileRequest& file);

 private:
  [[nodiscard]] HttpResponse follow_redirects(const FileRequest& file);
  [[nodiscard]] Url redirect_target(const Url& from, const std::string& location) const;
  [[noreturn]] void fail_refused(const FileRequest& file, const HttpResponse& response) const;

  const HubId& id_;
  const Settings& settings_;
  const LoadOptions& options_;
  Url kernels_;  ///< The endpoint's "/kernels/".
  Transport send_;
};

}  // namespace wgk::hub
