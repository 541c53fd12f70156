#include "c/json_forms.h"

#include "core/fail.h"
#include "lang/attributes.h"
#include "lang/json.h"
#include "package/node.h"

namespace wgk::c {
namespace {

Attributes read_attributes(const package::Node& node) {
  if (!node) return {};
  return at_place(node.place(), [&] { return lang::to_attributes(node.value().as_object()); });
}

OutputSpec read_output_spec(const package::Node& node) {
  node.expect_keys({"shape", "dtype"});
  OutputSpec spec;
  if (const package::Node dtype = node["dtype"]) spec.dtype = dtype.dtype();
  if (const package::Node shape = node["shape"]) {
    spec.shape.emplace();
    for (const package::Node& size : shape.items()) spec.shape->push_back(size.integer());
  }
  return spec;
}

lang::Value describe_shape(const std::vector<AxisSize>& shape) {
  lang::List sizes;
  for (const auto& [size, symbol] : shape) {
    if (size) {
      sizes.emplace_back(*size);
    } else {
      sizes.push_back(symbol.empty() ? lang::Value::none() : symbol);
    }
  }
  return sizes;
}

lang::List describe_tensors(const std::vector<TensorDeclaration>& tensors) {
  lang::List described;
  for (const TensorDeclaration& tensor : tensors) {
    described.emplace_back(lang::Object{
        {"name", tensor.name},
        {"dtype", tensor.dtype ? lang::Value(to_string(*tensor.dtype)) : lang::Value::none()},
        {"shape", tensor.shape ? describe_shape(*tensor.shape) : lang::Value::none()}});
  }
  return described;
}

template <typename Read>
auto parse_options(const char* json, std::initializer_list<std::string_view> keys, Read read) {
  using Options = std::invoke_result_t<Read, const package::Node&>;
  if (json == nullptr) return Options{};
  std::vector<std::string> warnings;
  const package::Node root(at_place("options", [&] { return lang::parse_json(json); }), "options",
                           warnings);
  root.expect_keys(keys);
  Options options = read(root);
  // A mistyped key would leave a default in force, and so give a wrong number.
  if (!warnings.empty()) fail("{}", warnings.front());
  return options;
}

LoadOptions read_load_options(const package::Node& root) {
  return {.revision = root["revision"].text_or(""),
          .trust_remote_code = root["trust_remote_code"].flag_or(false)};
}

ModelOptions read_model_options(const package::Node& root) {
  ModelOptions options{.load = read_load_options(root)};
  for (const package::Node& name : root["packages"].items())
    options.packages.push_back(name.text());
  return options;
}

CallOptions read_call_options(const package::Node& root) {
  CallOptions options{.attrs = read_attributes(root["attrs"]),
                      .args = read_attributes(root["args"]),
                      .tunables = read_attributes(root["tunables"]),
                      .variant = root["variant"].text_or("")};
  for (const package::Node& output : root["outputs"].members()) {
    options.outputs.emplace(output.key(), read_output_spec(output));
  }
  return options;
}

}  // namespace

LoadOptions parse_kernel_options(const char* json) {
  return parse_options(json, {"revision", "trust_remote_code"}, read_load_options);
}

ModelOptions parse_model_options(const char* json) {
  return parse_options(json, {"revision", "trust_remote_code", "packages"}, read_model_options);
}

CallOptions parse_call_options(const char* json) {
  return parse_options(json, {"attrs", "args", "tunables", "variant", "outputs"},
                       read_call_options);
}

std::string signature_json(const Model& model) {
  return lang::to_json(lang::Object{{"inputs", describe_tensors(model.inputs())},
                                    {"outputs", describe_tensors(model.outputs())}});
}

}  // namespace wgk::c
