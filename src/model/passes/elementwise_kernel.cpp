#include "model/passes/elementwise_kernel.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>
#include <utility>

#include <fmt/ranges.h>

#include "core/dtype.h"
#include "core/elements.h"
#include "core/fail.h"
#include "lang/attributes.h"
#include "lang/json.h"
#include "package/manifest.h"
#include "plan/call.h"

namespace wgk::model::passes {
namespace {

/// Generated files, with the library's shared ones behind them.
class GeneratedSource final : public package::Source {
 public:
  explicit GeneratedSource(package::Files files)
      : own_(package::memory_source("wgk.Elementwise", std::move(files))),
        library_(package::find_builtin("ai.onnx.Add")->source()) {}

  bool has(const std::string& file) const override { return holder(file).has(file); }
  std::optional<std::string> read(const std::string& file) const override {
    return holder(file).read(file);
  }
  std::vector<std::string> list() const override { return own_->list(); }
  std::string describe(const std::string& file) const override {
    return holder(file).describe(file);
  }

 private:
  const Source& holder(const std::string& file) const {
    return file.starts_with(package::common_prefix) ? *library_ : *own_;
  }

  package::SourcePtr own_;
  package::SourcePtr library_;
};

/// Values stay in float32 from one operator to the next.
DType computed_in(DType dtype) {
  return dtype == DType::float16 ? DType::float32 : dtype;
}

std::string_view value_type(DType dtype) {
  return wgsl_type(computed_in(dtype));
}

std::string literal_of(const HostTensor& constant) {
  if (is_floating(constant.dtype())) {
    const auto value = static_cast<float>(to_numbers(constant).front());
    return fmt::format("from_bits({:#x}u /* {} */)", std::bit_cast<std::uint32_t>(value), value);
  }
  const std::int64_t value = to_integers(constant).front();
  if (constant.dtype() != DType::int64)
    return fmt::format("{}({})", value_type(constant.dtype()), value);
  const auto bits = static_cast<std::uint64_t>(value);
  return fmt::format("vec2u({}u, {}u)", static_cast<std::uint32_t>(bits), bits >> 32U);
}

/// One node, with nothing left of the graph's names.
struct Stage {
  std::string operator_id;
  Attributes attrs;
  std::vector<std::optional<DType>> operand_dtypes;  ///< Unset where the node leaves one out.
  DType dtype = DType::float32;
  std::vector<std::string> arguments;  ///< In WGSL.
};

Stage stage_of(const Editor& editor, const Node& node, const std::map<Name, std::string>& values) {
  Stage stage{.operator_id = node.operator_id(), .dtype = *editor.facts(output(node)).dtype};
  for (const auto& [name, attribute] : node.attributes) {
    const double value = number_attribute(node, name, std::nan(""));
    if (attribute.kind == NodeAttribute::Kind::text) {
      stage.attrs.emplace(name, text_attribute(node, name));
    } else if (std::isfinite(value)) {
      stage.attrs.emplace(name, value);
    } else {
      fail("attribute {} cannot be written into a manifest", name);
    }
  }
  for (const Name& name : node.inputs) {
    stage.operand_dtypes.push_back(editor.facts(name).dtype);
    if (name.empty()) continue;
    stage.arguments.push_back(values.contains(name) ? values.at(name)
                                                    : literal_of(*editor.constant(name)));
  }
  return stage;
}

/// The stage as a call of its own operator on scalars. Throws Error if that would be refused.
plan::Call resolve_stage(const package::Package& package, const Stage& stage) {
  const auto& ports = package.manifest().inputs;
  if (stage.operand_dtypes.size() > ports.size()) fail("too many inputs");
  plan::Request request{.options = {.attrs = stage.attrs}};
  for (std::size_t position = 0; position < stage.operand_dtypes.size(); ++position) {
    const auto& dtype = stage.operand_dtypes[position];
    if (dtype) request.inputs[ports[position].name] = {.dtype = *dtype};
  }
  static const plan::DeviceProfile device = plan::simulated_device("full");
  return plan::resolve_call(plan::Setting(package, request, device));
}

/// Adds the template text that renders the stage's scalar function, and returns its attributes.
lang::Object append_function(std::string& text, const Stage& stage, std::size_t number) {
  const package::PackagePtr package = package::find_builtin(stage.operator_id);
  const plan::Call call = resolve_stage(*package, stage);
  const auto& ports = package->manifest().inputs;
  std::vector<std::string_view> dtypes;
  std::vector<std::string> present;
  DType main_dtype = stage.operand_dtypes.front().value_or(stage.dtype);
  for (std::size_t position = 0; position < stage.operand_dtypes.size(); ++position) {
    const auto& dtype = stage.operand_dtypes[position];
    if (!dtype) continue;
    if (ports[position].type_variable == "T") main_dtype = *dtype;
    dtypes.push_back(to_string(computed_in(*dtype)));
    present.push_back(fmt::format("'{}': true", ports[position].name));
  }
  text += fmt::format(
      "{{% set name = 'stage{0}' %}}\n{{% set attrs = stages.stage{0} %}}\n"
      "{{% set dtype = '{1}' %}}\n{{% set toDtype = '{2}' %}}\n"
      "{{% set operandDtypes = ['{3}'] %}}\n{{% set present = {{{4}}} %}}\n{5}\n\n",
      number, computed_in(main_dtype), stage.dtype, fmt::join(dtypes, "', '"),
      fmt::join(present, ", "), package->read("function.wgsl.jinja").value());
  return call.attrs;
}

std::string body_of(const std::vector<Stage>& stages, const std::vector<DType>& input_dtypes) {
  std::vector<std::string> parameters;
  parameters.reserve(input_dtypes.size());
  for (const DType dtype : input_dtypes) {
    parameters.push_back(fmt::format("operand{}: {}", parameters.size(), value_type(dtype)));
  }
  std::string text = fmt::format("fn apply({}) -> {} {{\n", fmt::join(parameters, ", "),
                                 value_type(stages.back().dtype));
  for (std::size_t number = 0; number < stages.size(); ++number) {
    const Stage& stage = stages[number];
    text += fmt::format("  let value{0} = {{{{ wrapped('stage{0}({1})', '{2}') }}}};  // {3}\n",
                        number, fmt::join(stage.arguments, ", "), stage.dtype, stage.operator_id);
  }
  return text + fmt::format("  return value{};\n}}\n", stages.size() - 1);
}

/// A manifest, less what all have in common, and its wgk.json.
struct Frame {
  lang::Object manifest;
  lang::Object rules;
};

lang::List only(DType dtype) {
  return {to_string(dtype)};
}

Frame broadcasting_frame(const std::vector<DType>& input_dtypes, DType result) {
  lang::List operands;
  lang::Object inputs;
  for (const DType dtype : input_dtypes) {
    operands.emplace_back(fmt::format("in{}", operands.size()));
    inputs.set(operands.back().as_string(), lang::Object{{"dtype", to_string(dtype)}});
  }
  const lang::Object names{
      {"operands", operands}, {"arities", lang::List{operands.size()}}, {"result", "out"}};
  return {{{"$let", names},
           {"inputs", inputs},
           {"outputs", lang::Object{{"out", lang::Object{{"dtype", "T"}}}}},
           {"typeConstraints", lang::Object{{"T", only(result)}}},
           {"$include", "common/broadcast.json"}},
          {{"$let", names}, {"$include", "common/broadcast.wgk.json"}}};
}

Frame halving_frame(DType input, DType result) {
  return {{{"typeConstraints", lang::Object{{"T", only(result)}, {"U", only(input)}}},
           {"$include", "common/halves.json"}},
          {{"$include", "common/halves.wgk.json"}}};
}

package::PackagePtr make_package(const std::vector<Stage>& stages,
                                 const std::vector<DType>& input_dtypes, bool reads_halves) {
  std::string function = "{% set stages = attrs %}\n";
  lang::Object attributes;
  for (std::size_t number = 0; number < stages.size(); ++number) {
    attributes.set(fmt::format("stage{}", number),
                   lang::Object{{"default", append_function(function, stages[number], number)}});
  }
  auto [manifest, rules] = reads_halves ? halving_frame(input_dtypes.front(), stages.back().dtype)
                                        : broadcasting_frame(input_dtypes, stages.back().dtype);
  manifest.set("domain", "wgk");
  manifest.set("name", "Elementwise");
  manifest.set("attributes", attributes);
  auto source = std::make_shared<GeneratedSource>(
      package::Files{{"manifest.json", lang::to_json(manifest)},
                     {"wgk.json", lang::to_json(rules)},
                     {"function.wgsl.jinja", function + body_of(stages, input_dtypes)}});
  // Every index in it comes from the library's template, so it is trusted as that is.
  return std::make_shared<const package::Package>(std::move(source), nullptr,
                                                  package::Package::Origin::builtin);
}

}  // namespace

bool is_inlined(const Editor& editor, const Name& tensor) {
  return editor.constant(tensor) && editor.facts(tensor).rank() == 0;
}

package::PackagePtr ElementwiseKernels::for_chain(const Editor& editor, const Chain& chain) {
  std::map<Name, std::string> values;
  std::vector<DType> input_dtypes;
  for (const Name& name : chain.inputs) {
    values[name] = fmt::format("operand{}", input_dtypes.size());
    input_dtypes.push_back(*editor.facts(name).dtype);
  }
  try {
    std::vector<Stage> stages;
    std::string description =
        fmt::format("{} {}", chain.halving != nullptr, fmt::join(input_dtypes, " "));
    for (const Node* node : chain.nodes) {
      const Stage& stage = stages.emplace_back(stage_of(editor, *node, values));
      values[output(*node)] = fmt::format("value{}", stages.size() - 1);
      description += lang::to_json(lang::to_object(stage.attrs));
      for (const auto& dtype : stage.operand_dtypes) description += dtype ? to_string(*dtype) : "-";
    }
    package::PackagePtr& package = by_description_[description + body_of(stages, input_dtypes)];
    if (!package) package = make_package(stages, input_dtypes, chain.halving != nullptr);
    return package;
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace wgk::model::passes
