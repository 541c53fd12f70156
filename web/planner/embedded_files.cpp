// A native build has all of kernels/ compiled in. Here, JavaScript adds each package when it is
// used.
#include <string>
#include <vector>

#include "package/embedded.h"
#include "planner/commands.h"

namespace wgk {
namespace {

std::vector<package::EmbeddedChunk>& added_chunks() {
  static std::vector<package::EmbeddedChunk> chunks;
  return chunks;
}

}  // namespace

std::span<const package::EmbeddedChunk> package::embedded_chunks() {
  return added_chunks();
}

void web::add_embedded_files(const lang::Object& files) {
  static std::map<std::string, std::string> texts;
  for (const auto& [path, text] : files) texts.try_emplace(path, text.as_string());
  added_chunks().clear();
  for (const auto& [path, text] : texts) added_chunks().push_back({path, text});
}

}  // namespace wgk
