#include "cases/case.h"

#include <algorithm>
#include <utility>

#include "core/dtype.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/shape.h"
#include "lang/attributes.h"
#include "lang/scope.h"
#include "plan/planner.h"

namespace wgk::cases {
namespace {

HostTensor generate_input(const Input& input) {
  return at_place("inputs." + input.port,
                  [&] { return generate(input.data, input.dtype, input.shape); });
}

}  // namespace

plan::Request to_request(const Case& item, const package::Package& package) {
  // The planner refuses anything near this long, so a mistaken shape need not be generated first.
  constexpr std::int64_t most_values = 1 << 16;
  const std::vector<std::string> read = plan::inputs_read_by_planner(package);
  plan::Request request{
      .options = {.attrs = item.attrs, .args = item.args, .tunables = item.tunables}};
  for (const Input& input : item.inputs) {
    plan::InputSpec spec{.dtype = input.dtype, .shape = input.shape};
    if (std::ranges::count(read, input.port) > 0 && element_count(input.shape) <= most_values) {
      spec.values = to_numbers(generate_input(input));
    }
    request.inputs.emplace(input.port, std::move(spec));
  }
  for (const Output& output : item.outputs) {
    request.options.outputs.emplace(output.port, OutputSpec{output.shape, output.dtype});
  }
  return request;
}

Tensors generate_inputs(const Case& item) {
  Tensors tensors;
  for (const Input& input : item.inputs) tensors.emplace(input.port, generate_input(input));
  return tensors;
}

double evaluate(const Metric& metric, const Case& item) {
  lang::Object args = lang::to_object(item.args);
  for (const auto& [name, value] : item.vars) args.set(name, value);
  lang::Object shapes;
  for (const Input& input : item.inputs) shapes.set(input.port, lang::Value::list_of(input.shape));
  for (const Output& output : item.outputs) {
    shapes.set(output.port, lang::Value::list_of(output.shape));
  }

  lang::Scope scope(&lang::helper_scope());
  scope.set("args", std::move(args));
  scope.set("shapes", std::move(shapes));
  scope.set("attrs", lang::to_object(item.attrs));
  return at_place("metric " + metric.type,
                  [&] { return metric.amount.evaluate(scope).as_number(); });
}

}  // namespace wgk::cases
