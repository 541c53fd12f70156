#pragma once

#include <chrono>
#include <filesystem>
#include <string>

namespace wgk::hub {

/// How to reach the Hub. An empty string means "none".
struct Settings {
  std::string endpoint;  ///< Without a final slash.
  std::string token;
  std::filesystem::path cache;  ///< Of packages.
  std::filesystem::path model_cache;
  bool offline = false;

  /// How long a request may stall: the one that finds the commit, and each download.
  std::chrono::seconds lookup_timeout{};
  std::chrono::seconds download_timeout{};

  std::string http_proxy;
  std::string https_proxy;
  std::string hosts_without_proxy;
  std::string certificate_file;
  std::string certificate_folder;
};

/// Reads the variables that huggingface_hub reads, with its defaults and its precedence.
[[nodiscard]] Settings settings_from_environment();

}  // namespace wgk::hub
