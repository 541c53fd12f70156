// The input is the files "0", "1" and so on, with form feeds between. The first is the template.

#include <algorithm>
#include <map>
#include <sstream>
#include <string>

#include "core/fail.h"
#include "example_scope.h"
#include "fuzzer.h"
#include "lang/template.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace wgk;
  std::map<std::string, std::string> files;
  std::istringstream input{std::string(fuzz::as_text(data, size))};
  for (std::string text; std::getline(input, text, '\f');) {
    files.emplace(std::to_string(files.size()), text);
  }
  const auto read = [&](const std::string& path) {
    if (!files.contains(path)) fail("no such file");
    return files.at(path);
  };

  lang::Budget budget;
  const lang::Scope scope = fuzz::example_scope(budget);
  fuzz::succeeds([&] {
    const auto [text, origins] = lang::Template("0", read).render(scope);
    fuzz::require(std::ssize(origins) == std::ranges::count(text, '\n') + 1, "an origin per line");
    for (const auto& [file, line] : origins) {
      fuzz::require(files.contains(file) && line >= 1, "each origin is in a file");
    }
  });
  return 0;
}
