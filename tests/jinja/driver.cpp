// wgk's side of the differential test. Requests and answers are JSON, one to a line.

#include <iostream>
#include <string>

#include "lang/json.h"
#include "lang/template.h"
#include "wgk/error.h"

namespace wgk {
namespace {

using lang::Object;
using lang::Value;

void print(const Value& answer) {
  std::cout << lang::to_json(answer) << '\n';
}

/// Reads a scope, then templates. Answers each template with {"text"} or {"error"}.
void render_input() {
  std::string line;
  std::getline(std::cin, line);
  const Value variables = lang::parse_json(line);
  lang::Scope scope;
  for (const auto& [name, value] : variables.as_object()) scope.set(name, value);

  while (std::getline(std::cin, line)) {
    const Value source = lang::parse_json(line);
    try {
      const lang::Template parsed("input", [&](const std::string&) { return source.as_string(); });
      print(Object{{"text", parsed.render(scope).text}});
    } catch (const Error& error) {
      print(Object{{"error", error.what()}});
    }
  }
}

}  // namespace
}  // namespace wgk

int main() {
  wgk::render_input();
}
