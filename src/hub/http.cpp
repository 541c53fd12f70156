#include "hub/http.h"

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <memory>
#include <string_view>

#include <curl/curl.h>

#include "core/fail.h"

namespace wgk::hub {
namespace {

/// One request in flight. An exception must not cross libcurl, so it waits here.
struct Transfer {
  CURL* curl;
  const HttpRequest& request;
  HttpResponse response{};
  std::uint64_t received_bytes = 0;
  std::exception_ptr thrown{};
};

std::string url_part(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  curl_url_get(url, part, &text, flags);
  const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
  return text != nullptr ? text : "";
}

std::string header(CURL* curl, const char* name) {
  curl_header* found = nullptr;
  return curl_easy_header(curl, name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value : "";
}

/// From Retry-After, or from the Hub's `RateLimit: "resolvers";r=0;t=55` once nothing remains.
std::chrono::seconds retry_after(CURL* curl) {
  curl_off_t seconds = 0;
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds);
  std::string limit = header(curl, "RateLimit");
  std::erase(limit, ' ');
  constexpr std::string_view used_up = ";r=0;t=";
  if (const auto at = limit.find(used_up); at != std::string::npos) {
    seconds = std::strtoll(limit.c_str() + at + used_up.size(), nullptr, 10);
  }
  return std::chrono::seconds(seconds);
}

std::size_t receive(char* bytes, std::size_t /*always 1*/, std::size_t count, void* context) {
  auto& transfer = *static_cast<Transfer*>(context);
  const HttpRequest& request = transfer.request;
  long status = 0;
  curl_off_t announced = 0;
  curl_easy_getinfo(transfer.curl, CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(transfer.curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced);
  const auto total = static_cast<std::uint64_t>(std::max<curl_off_t>(announced, 0));
  if (std::max(total, transfer.received_bytes + count) > request.max_bytes) return 0;
  try {
    if (!request.sink) {
      transfer.response.body.append(bytes, count);
    } else if (status == 200) {
      request.sink(transfer.received_bytes, {bytes, count});
    }
    transfer.received_bytes += count;
    if (status == 200) request.on_progress(transfer.received_bytes, total);
    return count;
  } catch (...) {
    transfer.thrown = std::current_exception();
    return 0;
  }
}

HttpResponse::Outcome outcome_of(CURLcode result, long status) {
  using enum HttpResponse::Outcome;
  switch (result) {
    case CURLE_OK:
      return answered;
    case CURLE_WRITE_ERROR:  // Only the body of a 200 response matters.
      return status == 200 ? too_large : answered;
    case CURLE_GOT_NOTHING:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
      return interrupted;
    default:
      return unreachable;
  }
}

HttpResponse get(CURL* curl, const Settings& settings, const HttpRequest& request) {
  constexpr long stalled_bytes_per_second = 256;  // Above zero, so that a trickle ends too.
  const auto timeout_seconds = static_cast<long>(request.stall_timeout.count());
  const std::string& proxy = request.url.is_secure() ? settings.https_proxy : settings.http_proxy;
  const std::string authorization = "Authorization: Bearer " + request.token;
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      request.token.empty() ? nullptr : curl_slist_append(nullptr, authorization.c_str()),
      curl_slist_free_all);

  Transfer transfer{.curl = curl, .request = request};
  curl_easy_setopt(curl, CURLOPT_URL, request.url.text.c_str());
  curl_easy_setopt(curl, request.headers_only ? CURLOPT_NOBODY : CURLOPT_HTTPGET, 1L);
  curl_easy_setopt(curl, CURLOPT_PROXY, proxy.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, timeout_seconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, timeout_seconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, stalled_bytes_per_second);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  const CURLcode result = curl_easy_perform(curl);
  if (transfer.thrown) std::rethrow_exception(transfer.thrown);

  HttpResponse response = std::move(transfer.response);
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status);
  response.outcome = outcome_of(result, response.status);
  response.failure = curl_easy_strerror(result);
  if (!proxy.empty()) response.failure += " (a proxy is set)";
  response.location = header(curl, "Location");
  response.commit = header(curl, "X-Repo-Commit");
  response.etag = header(curl, "X-Linked-ETag");
  if (response.etag.empty()) response.etag = header(curl, "ETag");
  response.size = header(curl, "X-Linked-Size");
  if (response.size.empty() && response.status == 200)
    response.size = header(curl, "Content-Length");
  response.error_code = header(curl, "X-Error-Code");
  response.error_message = header(curl, "X-Error-Message");
  response.retry_after = retry_after(curl);
  return response;
}

}  // namespace

std::optional<Url> parse_url(const std::string& text, const Url* base) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> owner(curl_url(), curl_url_cleanup);
  CURLU* const url = owner.get();
  if (base != nullptr) curl_url_set(url, CURLUPART_URL, base->text.c_str(), 0);
  if (curl_url_set(url, CURLUPART_URL, text.c_str(), 0) != CURLUE_OK) return std::nullopt;

  const std::string scheme = url_part(url, CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") return std::nullopt;
  return Url{.text = url_part(url, CURLUPART_URL),
             .origin = fmt::format("{}://{}:{}", scheme, url_part(url, CURLUPART_HOST),
                                   url_part(url, CURLUPART_PORT, CURLU_DEFAULT_PORT)),
             .path = url_part(url, CURLUPART_PATH)};
}

Transport open_transport(const Settings& settings) {
  [[maybe_unused]] static const CURLcode once = curl_global_init(CURL_GLOBAL_DEFAULT);
  const std::shared_ptr<CURL> handle(curl_easy_init(), curl_easy_cleanup);
  CURL* const curl = handle.get();
  if (curl == nullptr) fail(Error::Kind::network, "libcurl did not start");

  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);  // The host program may have threads.
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "wgk");
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
  curl_easy_setopt(curl, CURLOPT_NOPROXY, settings.hosts_without_proxy.c_str());
  if (!settings.certificate_file.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, settings.certificate_file.c_str());
  } else if (!settings.certificate_folder.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAPATH, settings.certificate_folder.c_str());
  }
  return [handle, settings](const HttpRequest& request) {
    return get(handle.get(), settings, request);
  };
}

}  // namespace wgk::hub
