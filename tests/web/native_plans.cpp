// Plans every built-in test case on the simulated devices that are named, and prints a line of JSON
// for each: the request, and its plan or its error.
#include <cstdio>
#include <exception>
#include <span>
#include <vector>

#include <fmt/format.h>

#include "cases/case_file.h"
#include "lang/json.h"
#include "plan/planner.h"
#include "planner/conversions.h"
#include "wgk/error.h"

namespace wgk {
namespace {

void print_plan(const package::Package& package, const cases::Case& item,
                const plan::DeviceProfile& device) {
  const plan::Request request = cases::to_request(item, package);
  lang::Object line{{"op", package.id()},
                    {"name", item.name},
                    {"device", device.name},
                    {"request", web::to_json(request)}};
  try {
    line.set("plan", web::to_json(plan::make_plan(package, request, device)));
  } catch (const Error& error) {
    line.set("error", error.what());
  }
  fmt::print("{}\n", lang::to_json(line));
}

void print_plans(std::span<char*> device_names) {
  for (const std::string& id : package::builtin_ids()) {
    const package::PackagePtr package = package::find_builtin(id);
    const auto file = cases::read_package_cases(*package, cases::FileKind::test);
    for (const char* name : device_names) {
      const plan::DeviceProfile device = plan::simulated_device(name);
      for (const cases::Case& item : file.value().cases) print_plan(*package, item, device);
    }
  }
}

}  // namespace
}  // namespace wgk

int main(int count, char** arguments) try {
  wgk::print_plans(std::span(arguments, count).subspan(1));
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
