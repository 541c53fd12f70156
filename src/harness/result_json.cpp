#include "harness/result_json.h"

#include <cmath>
#include <utility>

#include "lang/attributes.h"

namespace wgk::harness {
namespace {

using lang::Object;
using lang::Value;

Value rounded(double number) {
  return std::round(number * 1e4) / 1e4;
}

Value median_of(const std::optional<Timing>& timing) {
  return timing ? rounded(timing->median_us) : Value::none();
}

Value spread_of(const std::optional<Timing>& timing) {
  return timing ? rounded(timing->spread) : Value::none();
}

Value text_or_none(const std::string& text) {
  return text.empty() ? Value::none() : text;
}

Object joined(Object first, const Object& second) {
  for (const auto& [key, value] : second) first.set(key, value);
  return first;
}

Object outcome_members(const Outcome& outcome) {
  return {{"status", to_string(outcome.status)}, {"detail", text_or_none(outcome.detail)}};
}

Object case_members(const CaseResult& result) {
  return joined({{"op", result.suite->package->id()},
                 {"name", result.item->name},
                 {"file", result.suite->file.origin}},
                outcome_members(result.outcome));
}

template <typename Tensor>
Value describe_ports(const std::vector<Tensor>& tensors, bool are_outputs,
                     const BenchResult& result) {
  Object ports;
  for (const Tensor& tensor : tensors) {
    Object port{{"dtype", to_string(tensor.dtype)}, {"shape", Value::list_of(tensor.shape)}};
    if (!result.tensor_folder.empty()) {
      port.set("file",
               tensor_file(result.tensor_folder, tensor.port, are_outputs, *result.item).string());
    }
    ports.set(tensor.port, std::move(port));
  }
  return ports;
}

Value describe_rates(const BenchResult& result) {
  lang::List rates;
  for (const auto& [type, amount] : result.rates) {
    const Value rate = result.kernel ? rounded(result.giga_per_second(amount)) : Value::none();
    rates.emplace_back(Object{{"type", type}, {"per_call", amount}, {"giga_per_second", rate}});
  }
  return rates;
}

Value to_value(const Candidate& candidate) {
  return Object{{"variant", text_or_none(candidate.choice.variant_id)},
                {"tunables", lang::to_object(candidate.choice.tunables)},
                {"kernel_us", median_of(candidate.timing)},
                {"spread", spread_of(candidate.timing)},
                {"rejected", text_or_none(candidate.rejection)}};
}

}  // namespace

Value to_value(const Adapter& adapter) {
  return Object{{"name", adapter.name},
                {"vendor", adapter.vendor},
                {"driver", adapter.driver},
                {"backend", adapter.backend},
                {"type", adapter.type}};
}

Value to_value(const TestResult& result) {
  lang::List runs;
  for (const TestRun& run : result.runs) {
    runs.emplace_back(joined(
        {{"variant", text_or_none(run.variant_id)}, {"without_subgroups", run.without_subgroups}},
        outcome_members(run.outcome)));
  }
  return joined(case_members(result), {{"runs", std::move(runs)}});
}

Value to_value(const BenchResult& result) {
  const Status status = result.outcome.status;
  const bool judged = status == Status::passed || status == Status::failed;
  const auto& listed = result.item->outputs;
  const auto& outputs = listed.empty() ? result.inferred_outputs : listed;
  Object json =
      joined(case_members(result),
             {{"variant", text_or_none(result.variant_id)},
              {"tunables", lang::to_object(result.tunables)},
              {"tuned", result.tuned},
              {"correct", judged ? Value(status == Status::passed) : Value::none()},
              {"kernel_us", median_of(result.kernel)},
              {"spread", spread_of(result.kernel)},
              {"call_us", median_of(result.call)},
              {"floor_us", median_of(result.floor)},
              {"efficiency", result.kernel ? rounded(result.efficiency()) : Value::none()},
              {"bytes", result.bytes},
              {"metrics", describe_rates(result)},
              {"attrs", lang::to_object(result.item->attrs)},
              {"args", lang::to_object(result.item->args)},
              {"inputs", describe_ports(result.item->inputs, false, result)},
              {"outputs", describe_ports(outputs, true, result)}});
  if (result.change) {
    json.set("change", to_string(result.change->verdict));
    json.set("earlier_kernel_us", result.change->earlier_us);
  }
  return json;
}

Value to_value(const TuneResult& result) {
  lang::List candidates;
  for (const Candidate& candidate : result.candidates) candidates.push_back(to_value(candidate));
  return joined(case_members(result),
                {{"package_digest", result.suite->package->digest()},
                 {"shape_class", text_or_none(result.shape_class)},
                 {"floor_us", median_of(result.floor)},
                 {"default", candidates.empty() ? Value::none() : candidates.front()},
                 {"winner", result.winner ? candidates[*result.winner] : Value::none()},
                 {"record", to_string(result.record)},
                 {"candidates", candidates}});
}

}  // namespace wgk::harness
