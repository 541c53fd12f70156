#include "plan/variant_choice.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "core/fail.h"
#include "core/shape.h"
#include "plan/device_names.h"

namespace wgk::plan {
namespace {

using Reason = std::optional<std::string>;
using Standing = Verdict::Standing;

std::string shortened(std::string_view text) {
  constexpr std::size_t longest = 1000;
  return fmt::format("{}{}", text.substr(0, longest), text.size() > longest ? "..." : "");
}

Reason too_many_buffers(const package::Variant& variant, const Limits& limits) {
  for (const package::Pass* pass : package::passes_of(variant)) {
    const std::size_t uniform = std::ranges::count(pass->bindings, package::Binding::Kind::uniform,
                                                   &package::Binding::kind);
    const std::size_t storage = pass->bindings.size() - uniform;
    if (storage > limits.max_storage_buffers_per_shader_stage) {
      return fmt::format("pass {} binds {} storage buffers; the device allows {}", pass->id,
                         storage, limits.max_storage_buffers_per_shader_stage);
    }
    if (uniform > limits.max_uniform_buffers_per_shader_stage) {
      return fmt::format("pass {} binds {} uniform buffers; the device allows {}", pass->id,
                         uniform, limits.max_uniform_buffers_per_shader_stage);
    }
  }
  return std::nullopt;
}

/// Judges variants one by one, highest priority first.
class Judge {
 public:
  Judge(const Setting& setting, Level& level) : device_(setting.device), level_(level) {
    const package::Manifest& manifest = setting.package.manifest();
    common_reason_ = unmet_requirement(manifest.requirements, device_);
    if (!common_reason_) common_reason_ = failing_clause(manifest.when);
  }

  Verdict next(const package::Variant& variant) {
    if (const Reason reason = rejection(variant)) {
      return {variant.id, Standing::rejected, shortened(*reason)};
    }
    for (const package::Formula& clause : variant.demote_when) {
      try {
        if (holds(clause)) return {variant.id, Standing::demoted, shortened(clause.text())};
      } catch (const Error& error) {
        return {variant.id, Standing::rejected, shortened(error.what())};
      }
    }
    preferred_.insert(variant.id);
    return {variant.id, Standing::eligible, ""};
  }

 private:
  bool holds(const package::Formula& clause) {
    const lang::Value value = level_.evaluate(clause);
    return value.is_bool() && value.as_bool();
  }

  Reason failing_clause(const std::vector<package::Formula>& clauses) {
    for (const package::Formula& clause : clauses) {
      try {
        if (!holds(clause)) return shortened(clause.text());
      } catch (const Error& error) {
        return shortened(error.what());
      }
    }
    return std::nullopt;
  }

  Reason rejection(const package::Variant& variant) {
    if (common_reason_) return common_reason_;
    if (Reason reason = unmet_requirement(variant.requirements, device_)) return reason;
    if (Reason reason = too_many_buffers(variant, device_.limits)) return reason;
    if (Reason reason = failing_clause(variant.when)) return reason;
    for (const std::string& id : variant.superseded_by) {
      if (preferred_.contains(id)) return "superseded by " + id;
    }
    return std::nullopt;
  }

  const DeviceProfile& device_;
  Level& level_;
  Reason common_reason_;
  std::set<std::string_view> preferred_;  ///< Eligible and not demoted.
};

/// A clause that only names a derive says little without its definition.
std::string with_definition(const package::Manifest& manifest, const std::string& clause) {
  const package::Derive* derive = package::find_named(manifest.derives, clause);
  if (derive == nullptr) return clause;
  return fmt::format("{}, which is {}", clause, shortened(derive->formula.text()));
}

[[noreturn]] void refuse(const Setting& setting, const Call& call, std::string_view headline,
                         const std::vector<Verdict>& verdicts) {
  require_f16_support(setting, call);
  explain_failure(setting, call);

  std::string message(headline);
  std::string_view separator = " ";
  for (const Slot& slot : call.tensors) {
    message += fmt::format("{}{} {} {}", std::exchange(separator, ", "),
                           describe_port(setting.request, slot.name), to_string(slot.dtype),
                           format_shape(slot.shape));
  }
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    const auto same_as = [&](std::size_t other) {
      return other < verdicts.size() && verdicts[other].reason == verdicts[i].reason;
    };
    message += (i > 0 && same_as(i - 1) ? ", " : "\n  ") + verdicts[i].variant_id;
    if (same_as(i + 1)) continue;
    message += ": " + with_definition(setting.package.manifest(), verdicts[i].reason);
  }
  fail("{}", message);
}

}  // namespace

std::vector<Verdict> judge_all(const Setting& setting, Level& level) {
  Judge judge(setting, level);
  std::vector<Verdict> verdicts;
  for (const package::Variant& variant : setting.package.manifest().variants) {
    verdicts.push_back(judge.next(variant));
  }
  const std::string& forced = setting.request.options.variant;
  for (const Standing standing : {Standing::eligible, Standing::demoted}) {
    for (Verdict& verdict : verdicts) {
      if (verdict.standing != standing || (!forced.empty() && verdict.variant_id != forced))
        continue;
      verdict.standing = Standing::chosen;
      return verdicts;
    }
  }
  return verdicts;
}

const package::Variant& choose_variant(const Setting& setting, const Call& call, Level& level) {
  const std::string& forced = setting.request.options.variant;
  Judge judge(setting, level);
  std::vector<Verdict> rejections;
  const package::Variant* last_resort = nullptr;
  for (const package::Variant& variant : setting.package.manifest().variants) {
    Verdict verdict = judge.next(variant);
    if (variant.id == forced) {
      if (verdict.standing != Standing::rejected) return variant;
      refuse(setting, call, "the forced variant does not take", {verdict});
    }
    if (!forced.empty()) continue;
    if (verdict.standing == Standing::eligible) return variant;
    if (verdict.standing == Standing::demoted && last_resort == nullptr) last_resort = &variant;
    rejections.push_back(std::move(verdict));
  }
  if (last_resort == nullptr) refuse(setting, call, "no variant takes", rejections);
  return *last_resort;
}

}  // namespace wgk::plan
