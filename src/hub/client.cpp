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

Url root_url(const Settings& settings, RepositoryKind kind) {
  auto url = parse_url(settings.endpoint + (kind == RepositoryKind::kernel ? "/kernels/" : "/"));
  if (!url) fail("HF_ENDPOINT is {:?}, expected an http or https address", settings.endpoint);
  return *std::move(url);
}

/// Enough for a revision or a path of plain file names.
std::string escape(std::string_view text, std::string_view slash) {
  std::string escaped;
  for (const char c : text) {
    escaped += c == '/' ? std::string(slash) : c == '+' ? "%2B" : std::string(1, c);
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

std::string checked_commit(const std::string& revision, const Download& download) {
  if (is_commit(revision)) return revision;
  if (is_commit(download.commit)) return download.commit;
  fail(Error::Kind::network,
       "X-Repo-Commit is {:?}, expected a commit\n  check that HF_ENDPOINT is a Hub",
       download.commit.substr(0, 64));
}

Client::Client(const HubId& id, const Settings& settings, const LoadOptions& options,
               RepositoryKind kind)
    : id_(id),
      settings_(settings),
      options_(options),
      kind_(kind),
      root_(root_url(settings, kind)),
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
    throw Unavailable(fmt::format("cannot download {} from {}: {}", file.name, root_.origin,
                                  describe_failure(response)));
  }
  if (response.status != 200 && !is_redirect(response)) fail_refused(file, response);
  return {std::move(response.body), response.commit, response.etag, response.size};
}

std::string Client::path_of(const FileRequest& file) const {
  return (kind_ == RepositoryKind::kernel ? "build/webgpu/" : "") + file.name;
}

HttpResponse Client::follow_redirects(const FileRequest& file) {
  const std::string path = fmt::format("{}/{}/resolve/{}/{}", id_.owner, id_.name,
                                       escape(file.revision, "%2F"), escape(path_of(file), "/"));
  HttpRequest request{.url = parse_url(path, &root_).value(),
                      .token = settings_.token,
                      .stall_timeout = file.stall_timeout,
                      .max_bytes = file.max_bytes,
                      .on_progress =
                          [&](std::uint64_t done, std::uint64_t total) {
                            if (options_.on_progress) options_.on_progress(file.name, done, total);
                          },
                      .headers_only = file.headers_only,
                      .sink = file.sink};
  if (!file.headers_only) request.on_progress(0, 0);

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
    // The Hub describes a large file itself, and a file server's ETag is no digest.
    const bool is_described = !response.commit.empty() && !response.size.empty();
    if (file.headers_only && is_described) return response;
    // For good: another server must not steer a request that carries the token, even back here.
    if (request.url.origin != root_.origin) request.token.clear();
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
  if (kind_ == RepositoryKind::kernel && to->origin == root_.origin &&
      to->path.starts_with(root_.path)) {
    const std::string repository = to->path.substr(root_.path.size());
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
    advice = fmt::format("that revision has no {}", path_of(file));
  } else if (response.status == 401 || response.status == 403 || response.status == 404) {
    // The Hub answers alike for a missing repository and a private one.
    advice = fmt::format("check the name and the revision; if it is private or gated, {}",
                         settings_.token.empty() ? "set HF_TOKEN" : "check your token's access");
  }
  const std::string message =
      fmt::format("{} refused {}: {}{}{}", root_.origin, file.name, describe_failure(response),
                  advice.empty() ? "" : "\n  ", advice);
  if (response.error_code == "EntryNotFound") throw MissingFile(message);
  throw Error(Error::Kind::network, message);
}

}  // namespace wgk::hub
