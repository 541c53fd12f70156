#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "hub/settings.h"

namespace wgk::hub {

/// An http or https address, in normal form.
struct Url {
  std::string text;
  std::string origin;  ///< "https://huggingface.co:443". Holds no secret, so messages may show it.
  std::string path;

  [[nodiscard]] bool is_secure() const { return origin.starts_with("https:"); }
};

/// Resolves `text` against `base`, if there is one. Nothing if the result is not http or https.
[[nodiscard]] std::optional<Url> parse_url(const std::string& text, const Url* base = nullptr);

/// Takes a body in order. A repeated request starts again at offset 0.
using BodySink = std::function<void(std::uint64_t offset, std::string_view bytes)>;

struct HttpRequest {
  Url url;
  std::string token;
  std::chrono::seconds stall_timeout{};
  std::uint64_t max_bytes = 0;
  /// Called as the body of a 200 response arrives.
  std::function<void(std::uint64_t done_bytes, std::uint64_t total_bytes)> on_progress;
  bool headers_only = false;
  BodySink sink;  ///< If set, it gets the body of a 200 response, which is then not kept.
};

struct HttpResponse {
  enum class Outcome { answered, unreachable, interrupted, too_large };

  Outcome outcome = Outcome::answered;
  std::string failure;  ///< Why it was not answered.
  long status = 0;
  std::string body;
  std::string location;
  std::string commit;         ///< X-Repo-Commit
  std::string etag;           ///< X-Linked-ETag, else ETag
  std::string size;           ///< X-Linked-Size, else the Content-Length of a 200 response
  std::string error_code;     ///< X-Error-Code
  std::string error_message;  ///< X-Error-Message
  std::chrono::seconds retry_after{};
};

/// Sends one GET or HEAD; it neither follows redirects nor retries.
using Transport = std::function<HttpResponse(const HttpRequest&)>;

/// Keeps its connections open between requests. For one thread at a time.
[[nodiscard]] Transport open_transport(const Settings& settings);

}  // namespace wgk::hub
