#include "planner/commands.h"

#include <set>
#include <utility>

#include "core/fail.h"
#include "core/suggest.h"
#include "hub/hub_id.h"
#include "hub/metadata.h"
#include "plan/planner.h"
#include "planner/conversions.h"
#include "planner/handles.h"

namespace wgk::web {
namespace {

using lang::List;
using lang::Object;
using lang::Value;

Handles<package::PackagePtr>& opened_packages() {
  static Handles<package::PackagePtr> packages;
  return packages;
}

Value add_builtin_files(const Value& files) {
  add_embedded_files(files.as_object());
  return {};
}

Value open_package(const Value& arguments) {
  package::Files files;
  for (const auto& [name, text] : arguments["files"].as_object()) files[name] = text.as_string();
  const auto package = std::make_shared<const package::Package>(
      package::memory_source(arguments["label"].as_string(), std::move(files)), nullptr,
      package::Package::Origin::foreign);
  return Object{{"number", opened_packages().add(package)}, {"id", package->id()}};
}

Value close_package(const Value& arguments) {
  opened_packages().erase(arguments["package"]);
  return {};
}

Value describe_package(const Value& arguments) {
  const package::PackagePtr package = package_of(arguments);
  return Object{{"id", package->id()},
                {"warnings", Value::list_of(package->warnings())},
                {"readInputs", Value::list_of(plan::inputs_read_by_planner(*package))}};
}

Value expanded_manifest(const Value& arguments) {
  return package_of(arguments)->manifest_json();
}

/// Notes the files that are read from another source.
class NotingSource final : public package::Source {
 public:
  NotingSource(package::SourcePtr source, std::set<std::string>& names)
      : source_(std::move(source)), names_(names) {}

  bool has(const std::string& file) const override { return source_->has(file); }
  std::vector<std::string> list() const override { return source_->list(); }
  std::string describe(const std::string& file) const override { return source_->describe(file); }

  std::optional<std::string> read(const std::string& file) const override {
    if (has(file)) names_.insert(describe(file));
    return source_->read(file);
  }

 private:
  package::SourcePtr source_;
  std::set<std::string>& names_;
};

Value files_used(const Value& arguments) {
  std::set<std::string> names;
  const package::Package copy(
      std::make_shared<NotingSource>(package_of(arguments)->source(), names), nullptr,
      package::Package::Origin::builtin);
  std::ignore = copy.digest();  // Reads every template.
  return Value::list_of(names);
}

Value plan_call(const Value& arguments) {
  const package::PackagePtr package = package_of(arguments);
  const auto request = at_place(package->id(), [&] { return read_request(arguments["request"]); });
  return to_json(plan::make_plan(*package, request, read_profile(arguments["device"])));
}

Value list_simulated_devices(const Value& /*arguments*/) {
  List devices;
  for (const std::string& name : plan::simulated_device_names()) {
    devices.push_back(to_json(plan::simulated_device(name)));
  }
  return devices;
}

Value suggest_name(const Value& arguments) {
  std::vector<std::string> known;
  for (const Value& name : arguments["known"].as_list()) known.push_back(name.as_string());
  return did_you_mean(arguments["typed"].as_string(), known);
}

Value read_hub_id(const Value& arguments) {
  const auto id =
      hub::parse_hub_id(arguments["text"].as_string(), arguments["revision"].as_string());
  if (!id) return {};
  return Object{{"owner", id->owner}, {"name", id->name}, {"revision", id->revision}};
}

Value read_listed_files(const Value& metadata) {
  List files;
  for (const auto& [name, sha256] : hub::listed_files(metadata.as_string())) {
    files.emplace_back(Object{{"name", name}, {"sha256", sha256}});
  }
  return files;
}

}  // namespace

package::PackagePtr package_of(const Value& arguments) {
  const Value& name = arguments["package"];
  package::PackagePtr package =
      name.is_string() ? package::find_builtin(name.as_string()) : opened_packages().at(name);
  if (!package) fail("the package {} is not loaded", lang::describe(name));
  return package;
}

Commands planner_commands() {
  return {{"addBuiltinFiles", add_builtin_files},
          {"open", open_package},
          {"close", close_package},
          {"describe", describe_package},
          {"manifest", expanded_manifest},
          {"filesUsed", files_used},
          {"plan", plan_call},
          {"simulatedDevices", list_simulated_devices},
          {"suggest", suggest_name},
          {"hubId", read_hub_id},
          {"listedFiles", read_listed_files}};
}

}  // namespace wgk::web
