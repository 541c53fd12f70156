#include "core/clean_text.h"

namespace wgk {

std::string clean_text(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());

  std::string clean;
  clean.reserve(text.size());
  char previous = 0;
  for (const char letter : text) {
    if (letter != '\n' || previous != '\r') clean += letter == '\r' ? '\n' : letter;
    previous = letter;
  }
  return clean;
}

}  // namespace wgk
