#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wgk::hub {

/// The one publisher whose packages run without `trust_remote_code`.
inline constexpr std::string_view trusted_owner = "webgpu-kernels";

/// A repository on the Hub. Every part is safe to put in a path.
struct HubId {
  std::string owner;
  std::string name;
  std::string revision;

  /// "webgpu-kernels/ai.onnx.Add@v1"
  [[nodiscard]] std::string text() const;
};

/// Whether the Hub allows this as the name of an owner or a repository.
[[nodiscard]] bool is_repository_name(std::string_view text);
/// Whether this names one ordinary file inside a folder, on every system.
[[nodiscard]] bool is_plain_file_name(std::string_view text);
/// Whether this is such names with slashes between them.
[[nodiscard]] bool is_plain_path(std::string_view text);
/// Whether this is a full commit hash.
[[nodiscard]] bool is_commit(std::string_view text);

/// Reads `owner/name[@revision]`; nothing if `text` has another form. `usual_revision` holds unless
/// `text` or `revision` gives one. Throws Error if it is malformed, or if the two disagree.
[[nodiscard]] std::optional<HubId> parse_hub_id(std::string_view text, std::string_view revision,
                                                std::string_view usual_revision = "v1");

}  // namespace wgk::hub
