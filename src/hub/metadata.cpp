#include "hub/metadata.h"

#include "core/clean_text.h"
#include "core/fail.h"
#include "hub/hub_id.h"
#include "hub/sha256.h"
#include "lang/json.h"

namespace wgk::hub {
namespace {

std::vector<ListedFile> read_files(const lang::Object& digests) {
  if (digests.size() > max_package_files) {
    fail("lists {} files, more than the limit of {}", digests.size(), max_package_files);
  }
  std::vector<ListedFile> files;
  for (const auto& entry : digests) {
    const std::string& name = entry.first;
    if (!is_plain_file_name(name)) fail("{} is not a plain file name", lang::describe(name));
    files.push_back({name, at_place(name, [&] { return entry.second.as_string(); })});
  }
  if (!digests.contains("manifest.json")) fail("manifest.json is not listed");
  return files;
}

}  // namespace

bool ListedFile::matches(std::string_view bytes) const {
  return sha256_base64(bytes) == sha256;
}

std::vector<ListedFile> listed_files(std::string_view metadata_json) {
  return at_place("metadata.json", [&] {
    const lang::Value digest = lang::parse_json(clean_text(metadata_json))["digest"];
    const lang::Value& algorithm = digest["algorithm"];
    if (!algorithm.is_string() || algorithm.as_string() != "sha256") {
      fail("digest.algorithm: expected \"sha256\", found {}", lang::describe(algorithm));
    }
    return at_place("digest.files", [&] { return read_files(digest["files"].as_object()); });
  });
}

}  // namespace wgk::hub
