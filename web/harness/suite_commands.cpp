#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "harness/case_commands.h"
#include "planner/conversions.h"
#include "planner/handles.h"

namespace wgk::web {
namespace {

using lang::List;
using lang::Object;
using lang::Value;

Handles<std::shared_ptr<const harness::Suite>>& open_suites() {
  static Handles<std::shared_ptr<const harness::Suite>> suites;
  return suites;
}

template <typename Tensor>
Object describe_tensors(const std::vector<Tensor>& tensors) {
  Object ports;
  for (const Tensor& tensor : tensors) {
    ports.set(tensor.port,
              Object{{"dtype", to_string(tensor.dtype)}, {"shape", Value::list_of(tensor.shape)}});
  }
  return ports;
}

Value open_suite(const Value& arguments) {
  const package::PackagePtr package = package_of(arguments);
  const bool is_test = arguments["kind"].as_string() == "test";
  auto file =
      cases::read_package_cases(*package, is_test ? cases::FileKind::test : cases::FileKind::bench);
  if (!file) return {};

  List items;
  for (const cases::Case& item : file->cases) {
    const bool allows_nan = std::ranges::any_of(
        item.outputs, [](const cases::Output& output) { return output.tolerance.allow_nan; });
    items.emplace_back(Object{{"name", item.name},
                              {"allowsNaN", allows_nan},
                              {"preset", item.preset},
                              {"inputs", describe_tensors(item.inputs)},
                              {"outputs", describe_tensors(item.outputs)}});
  }
  auto suite = std::make_shared<const harness::Suite>(package, std::move(*file), is_test);
  return Object{{"handle", open_suites().add(std::move(suite))}, {"cases", std::move(items)}};
}

Value close_suite(const Value& arguments) {
  open_suites().erase(arguments["suite"]);
  return {};
}

Value case_request(const Value& arguments) {
  const harness::Suite& suite = *suite_of(arguments);
  return to_json(cases::to_request(case_of(arguments), *suite.package));
}

Value case_skip_reason(const Value& arguments) {
  const auto reason =
      harness::reason_to_skip(case_of(arguments), read_profile(arguments["device"]));
  return reason ? Value(*reason) : Value();
}

Value suite_coverage(const Value& arguments) {
  const harness::Suite& suite = *suite_of(arguments);
  std::set<std::string> reached;
  for (const Value& id : arguments["reached"].as_list()) reached.insert(id.as_string());
  const auto [unreached, unavailable] =
      harness::find_coverage(suite, reached, read_profile(arguments["device"]));
  return Object{{"op", suite.package->id()},
                {"unreached", Value::list_of(unreached)},
                {"unavailable", Value::list_of(unavailable)}};
}

}  // namespace

const std::shared_ptr<const harness::Suite>& suite_of(const Value& arguments) {
  return open_suites().at(arguments["suite"]);
}

const cases::Case& case_of(const Value& arguments) {
  const cases::CaseFile& file = suite_of(arguments)->file;
  const std::int64_t index = arguments["index"].as_integer();
  if (index < 0 || index >= std::ssize(file.cases)) {
    fail("{}: there is no case {} of {}", file.origin, index, file.cases.size());
  }
  return file.cases[static_cast<std::size_t>(index)];
}

Commands suite_commands() {
  return {{"openSuite", open_suite},
          {"closeSuite", close_suite},
          {"caseRequest", case_request},
          {"skipReason", case_skip_reason},
          {"coverage", suite_coverage}};
}

}  // namespace wgk::web
