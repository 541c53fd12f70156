#include "check/reach.h"

#include <algorithm>
#include <optional>

#include "core/fail.h"
#include "core/suggest.h"
#include "plan/device_names.h"
#include "plan/device_profile.h"

namespace wgk::check {
namespace {

using package::Formula;
using package::Variant;

bool is_never_true(const Formula& clause) {
  if (!clause.names().empty()) return false;
  try {
    return !clause.evaluate(lang::Scope()).as_bool();
  } catch (const Error&) {
    return true;
  }
}

/// Whether only its `when` stands between a variant and being preferred, on any device.
bool rests_on_when_alone(const Variant& variant) {
  const auto fits_every_device = [](const package::Pass* pass) {
    return pass->bindings.size() <= plan::Limits().max_storage_buffers_per_shader_stage;
  };
  const package::Requirements& needs = variant.requirements;
  return variant.demote_when.empty() && needs.features.empty() && needs.minimum_limits.empty() &&
         !needs.subgroup_min_size && needs.matrix_configs.empty() &&
         std::ranges::all_of(passes_of(variant), fits_every_device);
}

/// Why no device meets `needs`, if that is because wgk does not know one of its names.
std::optional<std::string> unknown_requirement(const package::Requirements& needs) {
  static const std::vector<std::string> features{"shader-f16",
                                                 "subgroups",
                                                 "timestamp-query",
                                                 "subgroup-size-control",
                                                 "chromium-experimental-subgroup-matrix",
                                                 "atomic-vec2u-min-max"};
  static const std::vector<std::string> limits =
      (*plan::device_scope({}).find("device"))["limits"].as_object().keys();
  for (const std::string& name : needs.features) {
    if (std::ranges::count(features, name) > 0) continue;
    return fmt::format("it requires the unknown feature \"{}\"{}", name,
                       did_you_mean(name, features));
  }
  for (const auto& [name, minimum] : needs.minimum_limits) {
    if (std::ranges::count(limits, name) > 0) continue;
    return fmt::format("it requires the unknown limit \"{}\"{}", name, did_you_mean(name, limits));
  }
  return std::nullopt;
}

struct Rival {
  std::string id;
  std::set<std::string_view> clauses;
};

}  // namespace

std::set<std::string> check_reach(const package::Manifest& manifest, Findings& findings) {
  std::set<std::string> unreachable;
  std::vector<Rival> rivals;
  const std::optional<std::string> unmet_by_all = unknown_requirement(manifest.requirements);
  for (const Variant& variant : manifest.variants) {
    const auto report = [&](const std::string& cause) {
      unreachable.insert(variant.id);
      findings.add(Finding::Kind::warning, fmt::format("{}: variant {} is unreachable: {}",
                                                       variant.place, variant.id, cause));
    };
    std::set<std::string_view> clauses;
    for (const Formula& clause : variant.when) clauses.insert(clause.text());

    const auto never = std::ranges::find_if(variant.when, is_never_true);
    const auto winner = std::ranges::find_if(
        rivals, [&](const Rival& rival) { return std::ranges::includes(clauses, rival.clauses); });
    if (const auto unmet =
            unmet_by_all ? unmet_by_all : unknown_requirement(variant.requirements)) {
      report(*unmet);
    } else if (never != variant.when.end()) {
      report(fmt::format("\"{}\" is never true", never->text()));
    } else if (winner != rivals.end()) {
      report(fmt::format("{} comes first and takes every request that it does", winner->id));
    } else if (rests_on_when_alone(variant)) {
      rivals.push_back({variant.id, std::move(clauses)});
    }
  }
  return unreachable;
}

}  // namespace wgk::check
