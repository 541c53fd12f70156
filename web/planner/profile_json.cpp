#include "plan/device_names.h"
#include "planner/conversions.h"

namespace wgk::web {
namespace {

std::set<std::string, std::less<>> read_names(const lang::Value& list) {
  std::set<std::string, std::less<>> names;
  for (const lang::Value& name : list.as_list()) names.insert(name.as_string());
  return names;
}

}  // namespace

plan::DeviceProfile read_profile(const lang::Value& json) {
  plan::DeviceProfile device{.name = json["name"].as_string(),
                             .features = read_names(json["features"]),
                             .wgsl_language_features = read_names(json["wgslLanguageFeatures"]),
                             .vendor = json["vendor"].as_string(),
                             .architecture = json["architecture"].as_string(),
                             .is_fallback_adapter = json["isFallbackAdapter"].as_bool()};
  for (const auto& [name, limit] : plan::named_limits) {
    device.limits.*limit = json["limits"][name].as_integer();
  }
  if (const lang::Value& sizes = json["subgroupSizes"]; sizes.is_object()) {
    device.subgroup_sizes = {static_cast<std::uint32_t>(sizes["min"].as_integer()),
                             static_cast<std::uint32_t>(sizes["max"].as_integer())};
  }
  for (const lang::Value& config : json["subgroupMatrixConfigs"].as_list()) {
    device.matrix_configs.push_back(
        {config["componentType"].as_string(), config["resultComponentType"].as_string(),
         config["M"].as_integer(), config["N"].as_integer(), config["K"].as_integer()});
  }
  return device;
}

lang::Value to_json(const plan::DeviceProfile& device) {
  lang::Object limits;
  for (const auto& [name, limit] : plan::named_limits) limits.set(name, device.limits.*limit);
  lang::List configs;
  for (const package::MatrixConfig& config : device.matrix_configs) {
    configs.emplace_back(lang::Object{{"componentType", config.component_type},
                                      {"resultComponentType", config.result_component_type},
                                      {"M", config.m},
                                      {"N", config.n},
                                      {"K", config.k}});
  }
  const auto& sizes = device.subgroup_sizes;
  return lang::Object{
      {"name", device.name},
      {"features", lang::Value::list_of(device.features)},
      {"wgslLanguageFeatures", lang::Value::list_of(device.wgsl_language_features)},
      {"limits", limits},
      {"vendor", device.vendor},
      {"architecture", device.architecture},
      {"isFallbackAdapter", device.is_fallback_adapter},
      {"subgroupSizes",
       sizes ? lang::Object{{"min", sizes->min}, {"max", sizes->max}} : lang::Value()},
      {"subgroupMatrixConfigs", configs}};
}

}  // namespace wgk::web
