#include "core/fail.h"
#include "core/files.h"
#include "lang/json.h"
#include "lang/limits.h"

namespace wgk::lang {

Value read_json_file(const std::filesystem::path& path) {
  const std::string text = read_text_file(path, max_json_bytes);
  return at_place(path.string(), [&] { return parse_json(text); });
}

}  // namespace wgk::lang
