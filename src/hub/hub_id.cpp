#include "hub/hub_id.h"

#include <algorithm>
#include <array>

#include "core/fail.h"
#include "lang/text.h"

namespace wgk::hub {
namespace {

constexpr std::size_t longest_repository_name = 96;
constexpr std::size_t longest_file_name = 200;  // Leaves room for a temporary file's suffix.
constexpr auto npos = std::string_view::npos;

bool is_made_of(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           punctuation.find(c) != npos;
  });
}

/// Windows opens a device for these, whatever the folder and the extension.
bool is_device_name(std::string_view file) {
  std::string stem = lang::to_lower(file.substr(0, file.find('.')));
  std::ranges::replace_if(stem, [](char c) { return c >= '0' && c <= '9'; }, '#');
  constexpr std::array devices{"con", "prn", "aux", "nul", "com#", "lpt#"};
  return std::ranges::find(devices, stem) != devices.end();
}

}  // namespace

std::string HubId::text() const {
  return fmt::format("{}/{}@{}", owner, name, revision);
}

bool is_repository_name(std::string_view text) {
  return is_made_of(text, "._-") && text.size() <= longest_repository_name &&
         text.find_first_not_of(".-") == 0 && text.find_last_not_of(".-") == text.size() - 1 &&
         text.find("--") == npos && text.find("..") == npos;
}

bool is_plain_file_name(std::string_view text) {
  return is_made_of(text, "._-+") && text.size() <= longest_file_name && !text.ends_with('.') &&
         !is_device_name(text);
}

bool is_plain_path(std::string_view text) {
  if (text.size() > longest_file_name) return false;
  for (auto slash = text.find('/'); slash != npos; slash = text.find('/')) {
    if (!is_plain_file_name(text.substr(0, slash))) return false;
    text.remove_prefix(slash + 1);
  }
  return is_plain_file_name(text);
}

bool is_commit(std::string_view text) {
  return text.size() == 40 && text.find_first_not_of("0123456789abcdef") == npos;
}

std::optional<HubId> parse_hub_id(std::string_view text, std::string_view revision,
                                  std::string_view usual_revision) {
  const std::size_t at = text.find('@');
  const std::string_view repository = text.substr(0, at);
  const std::size_t slash = repository.find('/');
  if (slash == npos) return std::nullopt;

  HubId id{.owner = std::string(repository.substr(0, slash)),
           .name = std::string(repository.substr(slash + 1)),
           .revision = std::string(revision.empty() ? usual_revision : revision)};
  if (!is_repository_name(id.owner) || !is_repository_name(id.name)) return std::nullopt;

  if (at != npos) id.revision = text.substr(at + 1);
  if (!revision.empty() && revision != id.revision) {
    fail("{}: revision {:?} was asked for too\n  give only one of them", text, revision);
  }
  // A revision becomes a path in the cache, and may have several parts: "refs/pr/3".
  if (!is_plain_path(id.revision)) {
    fail("{}: {:?} is not a revision\n  give a version such as v1, a branch, a tag or a commit",
         repository, id.revision);
  }
  return id;
}

}  // namespace wgk::hub
