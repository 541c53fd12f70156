#include "hub/client.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "core/fail.h"
#include "core/shape.h"

namespace wgk::hub {
namespace {

using namespace std::chrono_literals;
using Outcome = HttpResponse::Outcome;

constexpr int max_redirects = 10;
constexpr int max_attempts = 5;
constexpr std::chrono::milliseconds first_pause = 250ms;  // Doubles with each attempt.
constexpr std::chrono::seconds longest_pause = 60s;

Url kernels_url(const Settings& settings) {
  auto url = parse_url(settings.endpoint + "/kernels/");
  if (!url) fail("HF_ENDPOINT is {:?}, expected an http or https address", settings.endpoint);
  return *std::move(url);
}

/// Enough for a revision or a plain file name.
std::string escape(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    escaped += c == '/' ? "%2F" : c == '+' ? "%2B" : std::string(1, c);
  }
  return escaped;
}

bool is_redirect(const HttpResponse& response) {
  const long status = response.status;
  return response.outcome == Outcome::answered &&
         ((status >= 301 && status <= 303) || status == 307 || status == 308);
}

/// Whether the same request may succeed in a moment.
bool is_transient(const HttpResponse& response) {
  if (response.outcome != Outcome::answered) return response.outcome == Outcome::interrupted;
  return response.status == 408 || response.status == 429 || response.status >= 500;
}

std::string describe_failure(const HttpResponse& response) {
  if (response.outcome != Outcome::answered) return response.failure;
  std::string text = fmt::format("HTTP {}", response.status);
  if (!response.error_message.empty()) {
    text += fmt::format(" {:?}", response.error_message.substr(0, 200));
  }
  if (response.retry_after > 0s) {
    text += fmt::format(", try again in {} s", response.retry_after.count());
  }
  return text;
}

}  // namespace

void require_trust(std::string_view owner, const LoadOptions& options) {
  if (owner == trusted_owner || options.trust_remote_code) return;
  fail(
      "the publisher {:?} is not {}, and its shaders would run on your GPU\n"
      "  if you trust it, pass --trust-remote-code (LoadOptions::trust_remote_code)",
      owner, trusted_owner);
}

Client::Client(const HubId& id, const Settings& settings, const LoadOptions& options)
    : id_(id),
      settings_(settings),
      options_(options),
      kernels_(kernels_url(settings)),
      send_(open_transport(settings)) {}

Download Client::download(const FileRequest& file) {
  HttpResponse response = follow_redirects(file);
  std::chrono::milliseconds pause = first_pause;
  for (int attempt = 1; attempt < max_attempts; ++attempt, pause *= 2) {
    if (!file.retry || !is_transient(response) || response.retry_after > longest_pause) break;
    std::this_thread::sleep_for(std::max<std::chrono::milliseconds>(pause, response.retry_after));
    response = follow_redirects(file);
  }

  if (response.outcome == Outcome::too_large) {
    fail(Error::Kind::network, "{} is larger than the {} allowed", file.name,
         format_bytes(file.max_bytes));
  }
  if (response.outcome == Outcome::unreachable || is_transient(response)) {
    throw Unavailable(fmt::format("cannot download {} from {}: {}", file.name, kernels_.origin,
                                  describe_failure(response)));
  }
  if (response.status != 200) fail_refused(file, response);
  return {.bytes = std::move(response.body), .commit = std::move(response.commit)};
}

HttpResponse Client::follow_redirects(const FileRequest& file) {
  const std::string path = fmt::format("{}/{}/resolve/{}/build/webgpu/{}", id_.owner, id_.name,
                                       escape(file.revision), escape(file.name));
  HttpRequest request{.url = parse_url(path, &kernels_).value(),
                      .token = settings_.token,
                      .stall_timeout = file.stall_timeout,
                      .max_bytes = file.max_bytes,
                      .on_progress = [&](std::uint64_t done, std::uint64_t total) {
                        if (options_.on_progress) options_.on_progress(file.name, done, total);
                      }};
  request.on_progress(0, 0);

  std::string commit;  // The Hub names it on the redirect, and a file server does not.
  for (int redirects = 0; redirects <= max_redirects; ++redirects) {
    HttpResponse response = send_(request);
    if (commit.empty()) commit = response.commit;
    if (!is_redirect(response)) {
      response.commit = commit;
      return response;
    }
    request.url =
        at_place(file.name, [&] { return redirect_target(request.url, response.location); });
    // For good: another server must not steer a request that carries the token, even back here.
    if (request.url.origin != kernels_.origin) request.token.clear();
  }
  fail(Error::Kind::network, "{}: more than {} redirects", file.name, max_redirects);
}

Url Client::redirect_target(const Url& from, const std::string& location) const {
  const std::optional<Url> to = location.empty() ? std::nullopt : parse_url(location, &from);
  if (!to) fail(Error::Kind::network, "{} redirects to no http or https address", from.origin);
  if (from.is_secure() && !to->is_secure()) {
    fail(Error::Kind::network, "{} redirects to {}, which is not encrypted", from.origin,
         to->origin);
  }
  // The Hub redirects a repository that changed hands, and trust does not move with it.
  if (to->origin == kernels_.origin && to->path.starts_with(kernels_.path)) {
    const std::string repository = to->path.substr(kernels_.path.size());
    at_place("the repository has moved",
             [&] { require_trust(repository.substr(0, repository.find('/')), options_); });
  }
  return *to;
}

void Client::fail_refused(const FileRequest& file, const HttpResponse& response) const {
  std::string advice;
  if (response.error_code == "RevisionNotFound") {
    advice = fmt::format("the repository has no revision {}", file.revision);
  } else if (response.error_code == "EntryNotFound") {
    advice = fmt::format("that revision has no build/webgpu/{}", file.name);
  } else if (response.status == 401 || response.status == 403 || response.status == 404) {
    // The Hub answers alike for a missing repository and a private one.
    advice = fmt::format("check the name and the revision; if it is private or gated, {}",
                         settings_.token.empty() ? "set HF_TOKEN" : "check your token's access");
  }
  fail(Error::Kind::network, "{} refused {}: {}{}{}", kernels_.origin, file.name,
       describe_failure(response), advice.empty() ? "" : "\n  ", advice);
}

}  // namespace wgk::hub
