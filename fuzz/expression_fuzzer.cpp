// The input is an expression, and is also tried as JSON.

#include <string>

#include "example_scope.h"
#include "fuzzer.h"
#include "lang/expression.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace wgk;
  const std::string source(fuzz::as_text(data, size));
  fuzz::succeeds([&] { return lang::parse_json(source); });

  lang::Budget budget;
  const lang::Scope scope = fuzz::example_scope(budget);
  std::string json;
  if (fuzz::succeeds([&] { json = lang::to_json(lang::Expression(source).evaluate(scope)); })) {
    // Keys that differ only in invalid UTF-8 are written alike.
    const bool valid = fuzz::succeeds([&] { return lang::parse_json(json); });
    fuzz::require(valid || json.find("\\ufffd") != std::string::npos, "to_json writes valid JSON");
  }
  return 0;
}
