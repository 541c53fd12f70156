// wgk's side of the differential test. Requests and answers are JSON, one to a line.

#include <cmath>
#include <iostream>
#include <memory>
#include <set>
#include <string>

#include <fmt/format.h>

#include "cases/case_file.h"
#include "lang/convert.h"
#include "lang/json.h"
#include "lang/template.h"
#include "package/manifest.h"
#include "plan/planner.h"
#include "wgk/error.h"

namespace wgk {
namespace {

using lang::List;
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

/// The same value, but that each function in it adds its calls to `calls`, or is {"$function"} if
/// `calls` is null. The oracle has none of the helpers, so it is given their answers.
Value watched(const Value& value, const std::string& path, Object* calls) {
  if (value.is_object()) {
    Object members;
    for (const auto& [key, member] : value.as_object()) {
      members.set(key, watched(member, fmt::format("{}.{}", path, key), calls));
    }
    return members;
  }
  if (calls == nullptr && value.is_list()) {
    List items;
    for (const Value& item : value.as_list()) items.push_back(watched(item, path, nullptr));
    return items;
  }
  if (calls == nullptr && value.is_number() && !std::isfinite(value.as_number())) {
    return Object{{"$number", lang::format_number(value.as_number())}};  // JSON has no NaN.
  }
  if (!value.is_function()) return value;
  if (calls == nullptr) return Object{{"$function", path}};
  return lang::Function{[=](const List& arguments, const Object& keywords) {
    Value result = value.as_function().call(arguments, keywords);
    calls->set(lang::to_json(List{path, arguments}), result);
    return result;
  }};
}

/// {"file", "scope", "calls", "text"}, with as much of the scope as `source` could read.
Value describe_rendering(const package::Package& package, const std::string& file,
                         const std::string& source, const lang::Scope& scope) {
  Object variables;
  Object calls;
  lang::Scope watching;
  for (const std::string& name : scope.names()) {
    watching.set(name, watched(*scope.find(name), name, &calls));
    if (source.find(name) == std::string::npos) continue;
    variables.set(name, watched(*scope.find(name), name, nullptr));
  }
  const std::string text = package.shader(file).render(watching).text;
  return Object{{"file", file}, {"scope", variables}, {"calls", calls}, {"text", text}};
}

/// Plans each test case on each variant that takes it, with and without subgroups.
/// Answers {"id", "sources", "renderings"}.
void render_package(const package::Package& package) {
  Object sources;
  for (const std::string& file : package::shader_files(package.manifest())) {
    sources.set(file, package.shader_text(file));
  }
  List renderings;
  std::set<std::string> seen;
  const auto record = [&](const std::string& file, const lang::Scope& scope) {
    Value rendering = describe_rendering(package, file, sources.find(file)->as_string(), scope);
    if (seen.insert(lang::to_json(rendering)).second) renderings.push_back(std::move(rendering));
    return std::make_shared<const plan::Shader>();
  };

  const Value tests = lang::parse_json(package.read("test.json").value());
  const auto file = cases::parse_case_file(tests, package.id(), cases::FileKind::test);
  for (const auto& device :
       {plan::simulated_device("subgroup-matrix"), plan::simulated_device("no-subgroups")}) {
    for (const cases::Case& item : file.cases) {
      plan::Request request = cases::to_request(item, package);
      for (const plan::Verdict& verdict : plan::judge_variants(package, request, device)) {
        if (verdict.standing == plan::Verdict::Standing::rejected) continue;
        request.options.variant = verdict.variant_id;
        static_cast<void>(plan::make_plan(package, request, device, record));
      }
    }
  }
  print(Object{{"id", package.id()}, {"sources", sources}, {"renderings", renderings}});
}

}  // namespace
}  // namespace wgk

int main(int argc, char** argv) try {
  if (argc > 1 && std::string(argv[1]) == "builtins") {
    for (const std::string& id : wgk::package::builtin_ids()) {
      wgk::render_package(*wgk::package::find_builtin(id));
    }
  } else {
    wgk::render_input();
  }
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
