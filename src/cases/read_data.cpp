#include "cases/read_data.h"

#include <algorithm>
#include <charconv>
#include <functional>
#include <string_view>

#include "core/dtype.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/suggest.h"
#include "lang/attributes.h"

namespace wgk::cases {
namespace {

double to_number(const lang::Value& value) {
  if (value.is_bool()) return value.as_bool() ? 1 : 0;
  if (value.is_string()) {
    if (const auto number = lang::non_finite_named(value.as_string())) return *number;
  }
  return value.as_number();
}

std::int64_t parse_int64(const std::string& text) {
  std::int64_t integer = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), integer);
  if (error != std::errc{} || end != text.data() + text.size()) {
    fail("expected an integer, found {}", lang::describe(text));
  }
  return integer;
}

void set_element(HostTensor& tensor, std::size_t index, const lang::Value& value) {
  if (value.is_string() && tensor.dtype() == DType::int64) {
    tensor.elements<std::int64_t>()[index] = parse_int64(value.as_string());
    return;
  }
  const double number = value.is_string() && !is_floating(tensor.dtype())
                            ? static_cast<double>(parse_int64(value.as_string()))
                            : to_number(value);
  write_elements(tensor, index, {&number, 1});
}

HostTensor convert_list(const Node& node, DType dtype) {
  const lang::List& items =
      at_place(node.place(), [&] { return std::cref(node.value().as_list()); });
  HostTensor values(dtype, {static_cast<std::int64_t>(items.size())});
  for (std::size_t i = 0; i < items.size(); ++i) {
    try {
      set_element(values, i, items[i]);
    } catch (const Error& error) {
      fail("{}[{}]: {}", node.place(), i, error.what());
    }
  }
  return values;
}

HostTensor convert_fixture(const Node& reference, DType dtype, Fixtures& fixtures) {
  constexpr std::string_view prefix = "#/fixtureArrays/";
  const std::string target = reference.text();
  if (!target.starts_with(prefix)) {
    reference.refuse(fmt::format("expected \"{}NAME\", found \"{}\"", prefix, target));
  }
  const std::string name = target.substr(prefix.size());
  const Node array = fixtures.arrays[name];
  if (!array) {
    const auto known = fixtures.arrays.or_default(lang::Object{}).value().as_object().keys();
    reference.refuse(fmt::format("fixtureArrays has no \"{}\"{}", name, did_you_mean(name, known)));
  }
  const auto found = fixtures.converted.find({name, dtype});
  if (found != fixtures.converted.end()) return found->second;
  return fixtures.converted.emplace(std::pair(name, dtype), convert_list(array, dtype))
      .first->second;
}

Cycle read_list(const Node& node, bool repeats, const DataContext& context) {
  const HostTensor values = node.value().is_object()
                                ? convert_fixture(node["$ref"], context.dtype, context.fixtures)
                                : convert_list(node.required(), context.dtype);
  const std::int64_t count = values.shape().front();
  if (count < context.element_count && (!repeats || count == 0)) {
    node.refuse(
        fmt::format("has {} values, but the shape has {} elements", count, context.element_count));
  }
  return {values};
}

Cycle read_constant(const Node& node, DType dtype) {
  const lang::Value value = node.required().value();
  HostTensor values(dtype, {1});
  at_place(node.place(), [&] { set_element(values, 0, value); });
  return {values};
}

Data read_kind(const Node& data, const DataContext& context) {
  const std::string kind = data["kind"].text();
  require_known(data["kind"], "kind", kind,
                {"values", "cycle", "constant", "linspace", "fillFloat32"});
  if (kind == "constant") {
    require_known_keys(data, {"kind", "value"});
    return read_constant(data["value"], context.dtype);
  }
  if (kind == "linspace") {
    require_known_keys(data, {"kind", "start", "end"});
    return Linspace{data["start"].number(), data["end"].number()};
  }
  if (kind == "fillFloat32") {
    require_known_keys(data, {"kind", "sinStep", "cosStep", "scale", "offset"});
    // Some published cases give no steps; zero would make those tensors constant.
    return Waves{data["sinStep"].or_default(0.37).number(),
                 data["cosStep"].or_default(0.11).number(), data["scale"].or_default(1).number(),
                 data["offset"].or_default(0).number()};
  }
  require_known_keys(data, {"kind", "values"});
  return read_list(data["values"], kind == "cycle", context);
}

std::int64_t integer_above(const Node& node, std::int64_t bound) {
  if (node.integer() <= bound) {
    fail("{}: is {}, but must be more than {}", node.place(), node.integer(), bound);
  }
  return node.integer();
}

std::string dist_of(const Node& tensor, DType dtype) {
  if (tensor["dist"]) return tensor["dist"].text();
  if (tensor["min"] || tensor["max"]) return "randint";
  if (tensor["value"]) return "constant";
  const bool tuned_default = tensor["seed"] || tensor["scale"] || tensor["offset"];
  return tuned_default && is_floating(dtype) ? "normal" : "empty";
}

RandomInteger read_integer_range(const Node& tensor, std::uint64_t seed) {
  const std::int64_t min = tensor["min"].or_default(0).integer();
  return {seed, min, integer_above(tensor["max"], min)};
}

Data read_uniform(const Node& tensor, DType dtype, std::uint64_t seed) {
  if (tensor["min"] || tensor["max"]) {
    if (!is_floating(dtype)) return read_integer_range(tensor, seed);
    const double min = tensor["min"].or_default(0).number();
    return Uniform{seed, tensor["max"].number() - min, min, false};
  }
  if (dtype == DType::boolean) return any_integer(dtype, seed);
  return Uniform{seed, tensor["scale"].or_default(1).number(),
                 tensor["offset"].or_default(0).number(), tensor["signed"].flag_or(true)};
}

std::optional<Data> read_dist(const Node& tensor, const DataContext& context) {
  const std::string dist = dist_of(tensor, context.dtype);
  require_known(
      tensor["dist"], "dist", dist,
      {"normal", "uniform", "uniformBits", "randint", "constant", "linearMod", "q4pair", "empty"});
  const std::uint64_t seed =
      tensor["seed"] ? static_cast<std::uint64_t>(tensor["seed"].integer()) : context.default_seed;
  if (dist == "normal") {
    return Normal{seed, tensor["scale"].or_default(1).number(),
                  tensor["offset"].or_default(0).number()};
  }
  if (dist == "uniformBits" && !is_floating(context.dtype)) return any_integer(context.dtype, seed);
  if (dist == "uniform" || dist == "uniformBits") return read_uniform(tensor, context.dtype, seed);
  if (dist == "constant") return read_constant(tensor["value"], context.dtype);
  if (dist == "q4pair") return RandomInteger{seed, 0, 256};
  if (dist == "randint") return read_integer_range(tensor, seed);
  if (dist == "linearMod") {
    return LinearMod{integer_above(tensor["mod"], 0),
                     tensor["step"] ? tensor["step"].integer() : 1};
  }
  return std::nullopt;
}

}  // namespace

std::vector<Node> members_of(const Node& node) {
  std::vector<Node> members = node.members();
  std::erase_if(members, [](const Node& member) { return member.key() == "$comment"; });
  return members;
}

void require_known(const Node& node, const char* what, const std::string& name,
                   const std::vector<std::string>& known) {
  if (std::ranges::count(known, name) > 0) return;
  throw Unknown(fmt::format("{}: unknown {} \"{}\"", node.place(), what, name),
                did_you_mean(name, known));
}

void require_known_keys(const Node& node, const std::vector<std::string>& known) {
  for (const Node& member : members_of(node)) require_known(node, "key", member.key(), known);
}

std::optional<Data> read_data(const Node& tensor, const DataContext& context) {
  if (tensor["data"]) return read_kind(tensor["data"], context);
  return read_dist(tensor, context);
}

Data default_data(DType dtype, std::uint64_t seed) {
  if (is_floating(dtype)) return Normal{.seed = seed};
  return Linspace{0, 0};
}

}  // namespace wgk::cases
