#include "hub/settings.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <initializer_list>
#include <string_view>
#include <system_error>

#include "core/fail.h"
#include "core/files.h"
#include "lang/text.h"

namespace wgk::hub {
namespace {

namespace fs = std::filesystem;

/// The first of these variables that is set and not empty.
std::string variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') return value;
  }
  return "";
}

bool flag(std::initializer_list<const char*> names) {
  const std::string value = lang::to_upper(variable(names));
  return value == "1" || value == "ON" || value == "YES" || value == "TRUE";
}

std::chrono::seconds timeout(const char* name) {
  const std::string text = variable({name});
  const char* const end = text.data() + text.size();
  int seconds = 0;
  if (!text.empty()) {
    const auto parsed = std::from_chars(text.data(), end, seconds);
    if (parsed.ec != std::errc() || parsed.ptr != end || seconds < 0) {
      fail("{} is {:?}, expected a whole number of seconds", name, text);
    }
  }
  // libcurl keeps some time-outs in 16 bits.
  return std::chrono::seconds(seconds == 0 ? 10 : std::min(seconds, 65535));
}

/// Expands a leading "~", "$NAME" and "${NAME}", which no shell does for a Dockerfile or .env file.
fs::path expand(std::string text) {
  if (text == "~" || text.starts_with("~/")) {
    const std::string home = variable({"HOME", "USERPROFILE"});
    if (!home.empty()) text.replace(0, 1, home);
  }
  for (auto start = text.find('$'); start != std::string::npos; start = text.find('$', start + 1)) {
    const bool braced = text[start + 1] == '{';
    const std::size_t first = start + (braced ? 2 : 1);
    std::size_t end = first;
    while (std::isalnum(static_cast<unsigned char>(text[end])) != 0 || text[end] == '_') ++end;
    const std::string value = variable({text.substr(first, end - first).c_str()});
    if (value.empty() || (braced && text[end] != '}')) continue;
    text.replace(start, end - start + (braced ? 1 : 0), value);
    start += value.size() - 1;
  }
  return text;
}

fs::path path_or(std::initializer_list<const char*> names, const fs::path& fallback) {
  const std::string text = variable(names);
  return text.empty() ? fallback : expand(text);
}

/// Line breaks go wherever they are, so that a token cannot end its header.
std::string clean_token(std::string text) {
  std::erase_if(text, [](char c) { return std::isspace(static_cast<unsigned char>(c)) != 0; });
  return text;
}

std::string find_token(const fs::path& home) {
  if (flag({"HF_HUB_DISABLE_IMPLICIT_TOKEN"})) return "";
  std::string token = clean_token(variable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"}));
  const fs::path file = path_or({"HF_TOKEN_PATH"}, home / "token");
  std::error_code unreadable;
  if (token.empty() && fs::exists(file, unreadable)) {
    constexpr std::uint64_t max_token_bytes = 16 << 10;
    token = clean_token(read_text_file(file, max_token_bytes));
  }
  return token;
}

/// As in Python, the lower-case name wins even when it is empty. libcurl alone skips HTTP_PROXY.
std::string proxy_variable(const std::string& name) {
  if (const char* value = std::getenv(name.c_str())) return value;
  // A CGI server sets HTTP_PROXY from a visitor's "Proxy" header.
  if (name == "http_proxy" && std::getenv("REQUEST_METHOD") != nullptr) return "";
  return variable({lang::to_upper(name).c_str()});
}

std::string proxy_for(const std::string& scheme) {
  const std::string proxy = proxy_variable(scheme + "_proxy");
  return proxy.empty() ? proxy_variable("all_proxy") : proxy;
}

}  // namespace

Settings settings_from_environment() {
  std::string endpoint = variable({"HF_ENDPOINT"});
  if (endpoint.empty()) endpoint = "https://huggingface.co";
  while (endpoint.ends_with('/')) endpoint.pop_back();

  const fs::path home =
      path_or({"HF_HOME"}, path_or({"XDG_CACHE_HOME"}, expand("~/.cache")) / "huggingface");
  const fs::path model_cache = path_or({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, home / "hub");
  const fs::path cache = path_or({"KERNELS_CACHE"}, model_cache);
  if (*cache.begin() == "~") fail("there is no home folder for the cache\n  set HF_HOME");

  return {.endpoint = endpoint,
          .token = find_token(home),
          .cache = cache,
          .model_cache = *model_cache.begin() == "~" ? cache : model_cache,
          .offline = flag({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"}),
          .lookup_timeout = timeout("HF_HUB_ETAG_TIMEOUT"),
          .download_timeout = timeout("HF_HUB_DOWNLOAD_TIMEOUT"),
          .http_proxy = proxy_for("http"),
          .https_proxy = proxy_for("https"),
          .hosts_without_proxy = proxy_variable("no_proxy"),
          .certificate_file = variable({"SSL_CERT_FILE"}),
          .certificate_folder = variable({"SSL_CERT_DIR"})};
}

}  // namespace wgk::hub
