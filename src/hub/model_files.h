#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hub/cache.h"
#include "hub/client.h"
#include "hub/hub_id.h"
#include "hub/settings.h"
#include "wgk/load_options.h"

namespace wgk::hub {

struct ModelId {
  HubId repository;
  std::string file;  ///< Empty for the usual ones.
};

/// Reads `owner/name[@revision][:file]`. Nothing if `name` has another form, or is likelier to be a
/// path. Throws Error if a part is malformed.
[[nodiscard]] std::optional<ModelId> parse_model_id(std::string_view name,
                                                    std::string_view revision);

/// A model's files, all of one commit. Each is downloaded to the cache unless it is there.
/// Settings come from the environment.
class ModelFiles {
 public:
  /// Fetches the model itself. If the Hub is out of reach, takes the cached copy with a warning.
  /// `options` must outlive this.
  ModelFiles(ModelId id, const LoadOptions& options);
  ModelFiles(const ModelFiles&) = delete;
  ModelFiles& operator=(const ModelFiles&) = delete;

  [[nodiscard]] std::filesystem::path model() const;
  /// `location` is relative to the model's folder.
  [[nodiscard]] std::filesystem::path fetch_beside(const std::filesystem::path& location);
  /// Makes this the revision's cached commit. Call it once every file is there.
  void keep() const;

  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  [[nodiscard]] std::vector<std::string> candidates() const;
  [[nodiscard]] bool find_cached_model();
  void fetch_model(bool retry);
  [[nodiscard]] Download look_up(const std::string& revision, const std::string& name, bool retry);
  void download(const std::string& name, const Download& description);

  ModelId id_;
  Settings settings_ = settings_from_environment();
  Client client_;
  RepositoryFolder cache_;
  std::string commit_;
  std::string model_name_;
  std::vector<std::string> warnings_;
};

}  // namespace wgk::hub
