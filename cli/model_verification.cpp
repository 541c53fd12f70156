#include "model_verification.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "cases/compare.h"
#include "core/elements.h"
#include "model/host_evaluation.h"
#include "wgk/error.h"

namespace wgk::cli {
namespace {

/// Masks stand in for minus infinity with numbers from this size on.
constexpr double least_mask_magnitude = 1e4;

/// A sum's error follows the size of its terms, for which that of the tensor's elements stands.
/// A sum of 4,096 float32 terms is within 1e-4 of that, and 4e-3 is four steps of float16.
cases::Tolerance tolerance_for(const HostTensor& expected) {
  double squares = 0;
  double count = 0;
  for (const double element : to_numbers(expected)) {
    if (!(std::abs(element) < least_mask_magnitude)) continue;
    squares += element * element;
    ++count;
  }
  const double fraction = expected.dtype() == DType::float16 ? 4e-3 : 1e-4;
  const double size = count > 0 ? std::sqrt(squares / count) : 0;
  return {.absolute =
              std::max(fraction * size, cases::default_tolerance(expected.dtype()).absolute / 100),
          .relative = fraction,
          .allow_nan = true};
}

void verify_node(const model::Step& step, const model::NodeValues& inputs,
                 const model::NodeValues& outputs, Verification& verification) {
  const auto finding = [&](std::string cause) {
    return Verification::Finding{step.place, step.node.operator_id(), std::move(cause)};
  };
  if (!model::has_reference(step.node)) {
    verification.unchecked.push_back(finding("it has no CPU reference"));
    return;
  }
  model::HostValues given;
  for (const std::optional<model::Value>& input : inputs) {
    given.push_back(input ? std::optional(input->on_host()) : std::nullopt);
  }
  model::HostValues expected;
  try {
    expected = model::evaluate_on_host(step.node, given);
  } catch (const Error& error) {
    verification.unchecked.push_back(finding(error.what()));
    return;
  }
  for (std::size_t position = 0; position < outputs.size(); ++position) {
    if (!outputs[position]) continue;
    const HostTensor& wanted = *expected[position];
    if (const auto mismatch =
            cases::find_mismatch(outputs[position]->on_host(), wanted, tolerance_for(wanted))) {
      verification.divergence =
          finding(fmt::format("output {}: {}", step.node.outputs[position], *mismatch));
      return;
    }
  }
  ++verification.agreeing;
}

lang::Value finding_as_json(const Verification::Finding& finding) {
  return lang::Object{{"node", finding.node}, {"op", finding.op}, {"cause", finding.cause}};
}

}  // namespace

Verification verify_model(model::Engine& engine, const Inputs& inputs, model::Watch watch) {
  Verification verification;
  watch.on_node = [&](const model::Step& step, const model::NodeValues& given,
                      const model::NodeValues& made) {
    if (!verification.divergence) verify_node(step, given, made, verification);
  };
  std::ignore = engine.run(inputs, watch);
  return verification;
}

lang::Value verification_as_json(const Verification& verification) {
  lang::List unchecked;
  for (const auto& finding : verification.unchecked) unchecked.push_back(finding_as_json(finding));
  const auto& divergence = verification.divergence;
  return lang::Object{
      {"agreeing", verification.agreeing},
      {"unchecked", std::move(unchecked)},
      {"divergence", divergence ? finding_as_json(*divergence) : lang::Value::none()}};
}

std::string verification_as_text(const Verification& verification) {
  std::string text;
  for (const auto& [node, op, cause] : verification.unchecked) {
    text += fmt::format("unchecked: {}: {}: {}\n", node, op, cause);
  }
  if (!verification.divergence) {
    return text + fmt::format("nodes that agree with the CPU reference: {}", verification.agreeing);
  }
  const auto& [node, op, cause] = *verification.divergence;
  return text + fmt::format("first to diverge from the CPU reference: {}: {}: {}", node, op, cause);
}

}  // namespace wgk::cli
