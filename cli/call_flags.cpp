#include "call_flags.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <set>
#include <sstream>

#include "cases/data.h"
#include "core/dtype.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/shape.h"
#include "lang/attributes.h"
#include "lang/json.h"
#include "package/manifest.h"
#include "plan/planner.h"

namespace wgk::cli {
namespace {

constexpr std::string_view random_prefix = "random:";

/// NAME=VALUE
struct Assignment {
  std::string name;
  std::string value;
  std::string place;
};

enum class Values { required, optional };

std::vector<Assignment> split_assignments(std::string_view flag,
                                          const std::vector<std::string>& words,
                                          std::string_view example,
                                          Values values = Values::required) {
  std::vector<Assignment> assignments;
  std::set<std::string> names;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    const bool has_value = equals != std::string::npos;
    const Assignment& added = assignments.emplace_back(
        Assignment{word.substr(0, equals), has_value ? word.substr(equals + 1) : "",
                   fmt::format("{} {}", flag, word)});
    if (added.name.empty() || (has_value ? added.value.empty() : values == Values::required)) {
      fail("{}: expected a name and a value\n  for example: {} {}", added.place, flag, example);
    }
    if (!names.insert(added.name).second) fail("{}: {} is given twice", added.place, added.name);
  }
  return assignments;
}

/// JSON or a bare word. What begins like a number, list or string is never taken for a word.
lang::Value parse_value(const std::string& text) {
  if (text == "true" || text == "True") return true;
  if (text == "false" || text == "False") return false;
  if (text.find_first_of("0123456789[({\"") != text.find_first_not_of("+-. ")) return text;
  try {
    return lang::parse_json(text);
  } catch (const Error& error) {
    fail("the value is not JSON: {}\n  write a number as 0.5, a list as [1,0] and text as a word",
         error.what());
  }
}

/// The planner holds a tunable to the sort of its default, so here whatever is not JSON can be
/// text, such as 64x64, or a list of such words.
lang::Value parse_tunable(const std::string& text) {
  try {
    return parse_value(text);
  } catch (const Error&) {
    if (text.find_first_of("\"{") != std::string::npos) throw;
    if (text.find_first_of("[],") == std::string::npos) return text;
    if (!text.starts_with('[') || text.find_first_of("[]", 1) != text.size() - 1) throw;
  }
  lang::List items;
  std::istringstream words(text.substr(1, text.size() - 2));
  for (std::string word; std::getline(words >> std::ws, word, ',');) {
    items.push_back(parse_tunable(word.substr(0, word.find_last_not_of(' ') + 1)));
  }
  return items;
}

Attributes parse_attributes(std::string_view flag, const std::vector<std::string>& words,
                            std::string_view example, lang::Value (*parse)(const std::string&)) {
  Attributes attributes;
  for (const Assignment& item : split_assignments(flag, words, example)) {
    at_place(item.place,
             [&] { attributes.merge(lang::to_attributes({{item.name, parse(item.value)}})); });
  }
  return attributes;
}

/// "8x16", or "scalar" for rank 0.
Shape parse_shape(std::string_view text) {
  Shape shape;
  if (text == "scalar") return shape;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find('x', start), text.size());
    const auto [stop, error] =
        std::from_chars(text.data() + start, text.data() + end, shape.emplace_back());
    if (error != std::errc() || stop != text.data() + end) {
      fail("\"{}\" is not a shape\n  write one as 8x16, or as scalar for rank 0", text);
    }
    start = end + 1;
  }
  static_cast<void>(element_count(shape));  // Refuses a negative or absurd one.
  return shape;
}

/// SHAPE[:DTYPE]
OutputSpec parse_spec(std::string_view text) {
  const std::size_t colon = text.find(':');
  OutputSpec spec{.shape = parse_shape(text.substr(0, colon))};
  if (colon != std::string_view::npos) spec.dtype = parse_dtype(text.substr(colon + 1));
  return spec;
}

/// That of an input which this port must agree with, else float32 or the first that it takes.
DType default_dtype(const std::string& name, const std::vector<package::Port>& ports,
                    const std::vector<InputSource>& settled) {
  const package::Port* port = package::find_named(ports, name);
  if (port == nullptr) return DType::float32;  // The planner reports the name.
  for (const InputSource& input : settled) {
    const package::Port* other = package::find_named(ports, input.port);
    if (other != nullptr && other->type_variable == port->type_variable) return input.type.dtype;
  }
  const bool takes_float32 = std::ranges::count(port->dtypes, DType::float32) > 0;
  return takes_float32 ? DType::float32 : port->dtypes.front();
}

/// Differs from port to port, and does not depend on the order of the options.
std::uint64_t seed_of(const std::string& name, const std::vector<package::Port>& ports) {
  return static_cast<std::uint64_t>(std::ranges::find(ports, name, &package::Port::name) -
                                    ports.begin());
}

plan::InputSpec to_spec(const InputSource& input, const package::Package& package) {
  plan::InputSpec spec{
      .dtype = input.type.dtype, .shape = input.type.shape, .origin = input.origin};
  const bool is_read = std::ranges::count(plan::inputs_read_by_planner(package), input.port) > 0;
  // The planner refuses a mistaken input by its dtype or shape.
  const bool is_plausible = element_count(spec.shape) <= 1 << 16;
  if (is_read && is_plausible) spec.values = to_numbers(input.load());
  return spec;
}

}  // namespace

Attributes parse_tunables(const std::vector<std::string>& words) {
  return parse_attributes("--tunable", words, "WORKGROUP_SIZE=128", parse_tunable);
}

std::vector<InputSource> find_inputs(const std::vector<std::string>& words,
                                     const std::vector<package::Port>& ports) {
  std::vector<InputSource> inputs;
  std::vector<InputSource> untyped;
  for (const Assignment& item : split_assignments("--input", words, "x=in.npy")) {
    if (!item.value.starts_with(random_prefix)) {
      inputs.push_back({item.name, item.value, read_tensor_type(item.value, item.name)});
      continue;
    }
    const OutputSpec spec =
        at_place(item.place, [&] { return parse_spec(item.value.substr(random_prefix.size())); });
    const TensorType type{spec.dtype.value_or(DType::float32), *spec.shape};
    (spec.dtype ? inputs : untyped)
        .push_back({item.name, item.value, type, seed_of(item.name, ports)});
  }
  for (InputSource& input : untyped) {
    input.type.dtype = default_dtype(input.port, ports, inputs);
    inputs.push_back(input);
  }
  return inputs;
}

std::vector<OutputFile> parse_output_files(const std::vector<std::string>& words) {
  std::vector<OutputFile> files;
  for (const Assignment& item : split_assignments("--output", words, "y=out.npy")) {
    files.push_back({item.name, item.value});
  }
  return files;
}

HostTensor InputSource::load() const {
  return seed ? cases::random_tensor(type.dtype, type.shape, *seed)
              : read_tensor_file(origin, port);
}

void CallFlags::declare(Command& command) {
  command.argument("OP", op, "A built-in operator, a package folder, a manifest file or a Hub id");
  command.option("--input", "PORT=SOURCE", inputs,
                 "FILE.npy, FILE.safetensors[:NAME] or random:SHAPE[:DTYPE]");
  command.option(
      "--output", "PORT[=FILE]", outputs,
      "A .npy or .safetensors file for an output. Naming an optional output asks for it");
  command.option("--attr", "NAME=VALUE", attrs, "An attribute, as JSON or a bare word");
  command.option("--arg", "NAME=VALUE", args, "A scalar argument, if the package declares any");
  command.option("--shape", "PORT=SHAPE[:DTYPE]", shapes, "An output that nothing can infer");
  command.option("--tunable", "NAME=VALUE", tunables, "Override a tunable");
  command.option("--variant", "ID", variant, "Force a variant, which must be eligible");
  package.declare(command);
}

Call CallFlags::read() const {
  std::error_code ignored;
  if (op.ends_with(".onnx") && !std::filesystem::is_directory(op, ignored)) {
    fail("{} is a model, not an operator\n  use `wgk run-model`", op);
  }
  Call call;
  CallOptions& options = call.request.options;
  options.attrs = parse_attributes("--attr", attrs, "axis=1", parse_value);
  options.args = parse_attributes("--arg", args, "scale=0.5", parse_value);
  options.tunables = parse_tunables(tunables);
  options.variant = variant;
  for (const Assignment& item : split_assignments("--shape", shapes, "y=1x8x1x1")) {
    options.outputs[item.name] = at_place(item.place, [&] { return parse_spec(item.value); });
  }
  for (const Assignment& item :
       split_assignments("--output", outputs, "y=out.npy", Values::optional)) {
    options.outputs.try_emplace(item.name);
    if (!item.value.empty()) call.files.push_back({item.name, item.value});
  }

  call.package = package.open(op);
  call.inputs = find_inputs(inputs, call.package->manifest().inputs);
  for (const InputSource& input : call.inputs) {
    call.request.inputs.emplace(input.port, to_spec(input, *call.package));
  }
  return call;
}

}  // namespace wgk::cli
