#include "cases/case_file.h"

#include "cases/read_data.h"
#include "core/fail.h"
#include "core/shape.h"
#include "lang/attributes.h"
#include "lang/json.h"

namespace wgk::cases {
namespace {

Attributes read_attributes(const Node& node) {
  lang::Object members;
  for (const Node& member : members_of(node)) members.set(member.key(), member.value());
  return at_place(node.place(), [&] { return lang::to_attributes(members); });
}

double read_bound(const Node& node, double other) {
  const double bound = node.or_default(other).number();
  if (bound < 0) fail("{}: is {}, but must not be negative", node.place(), bound);
  return bound;
}

Tolerance read_tolerance(const Node& output, const Node& item, DType dtype, FileKind kind) {
  const auto stated = [&](const char* key) { return output[key] ? output[key] : item[key]; };
  // Bench data is random and large, so some result always lies near a rounding boundary.
  const bool allow_one_step = kind == FileKind::bench && !stated("tolerance");
  const double one_step = dtype == DType::float16 ? 0x1p-10 : 0x1p-23;
  return {.absolute = read_bound(stated("tolerance"), default_tolerance(dtype).absolute),
          .relative = read_bound(stated("relTolerance"), allow_one_step ? one_step : 0),
          .allow_nan = stated("allowNaN").flag_or(false)};
}

/// What inputs and outputs have in common.
struct Tensor {
  DType dtype;
  Shape shape;
  std::optional<Data> data;
};

Tensor read_tensor(const Node& node, Fixtures& fixtures, std::uint64_t default_seed) {
  require_known_keys(
      node, {"dtype", "shape", "data", "dist", "seed", "scale", "offset", "signed", "min", "max",
             "mod", "step", "value", "tolerance", "relTolerance", "allowNaN"});
  const DType dtype = node["dtype"].dtype();
  Shape shape;
  for (const Node& size : node["shape"].required().items()) shape.push_back(size.integer());
  const auto count = at_place(node["shape"].place(), [&] { return element_count(shape); });
  return {dtype, shape, read_data(node, {dtype, count, default_seed, fixtures})};
}

void read_tensors(const Node& node, Fixtures& fixtures, FileKind kind, Case& item) {
  bool guessed_formula = false;
  for (const Node& input : members_of(node["inputs"])) {
    // Each input has a seed of its own, or a difference of two would be all zeros.
    const std::uint64_t seed = item.inputs.size();
    auto [dtype, shape, data] = read_tensor(input, fixtures, seed);
    guessed_formula |= data && std::holds_alternative<Waves>(*data);
    item.inputs.push_back({input.key(), dtype, shape, data ? *data : default_data(dtype, seed)});
  }
  for (const Node& output : members_of(node["outputs"])) {
    auto [dtype, shape, data] = read_tensor(output, fixtures, 0);
    // On an output, `dist` is only how a benchmark fills it beforehand.
    if (!output["data"] || guessed_formula || std::holds_alternative<Waves>(*data)) data.reset();
    item.outputs.push_back(
        {output.key(), dtype, shape, data, read_tolerance(output, node, dtype, kind)});
  }
}

std::vector<Metric> read_metrics(const Node& list) {
  std::vector<Metric> metrics;
  for (const Node& metric : list.items()) {
    const Node value = metric["value"];
    const std::string source =
        value.value().is_number() ? fmt::format("{:f}", value.number()) : value.text();
    metrics.push_back(
        {metric["type"].text(), at_place(value.place(), [&] { return lang::Expression(source); })});
  }
  return metrics;
}

std::string read_skip_gpu(const Node& node) {
  if (!node.value().is_object()) return node.flag_or(false) ? "skipGpu" : "";
  return "skipGpu: " + node["reason"].text_or(node["category"].text_or("no reason is given"));
}

TunableSpace read_tunable_space(const Node& node) {
  TunableSpace space;
  for (const Node& tunable : members_of(node)) {
    const Attributes listed = at_place(
        node.place(), [&] { return lang::to_attributes({{tunable.key(), tunable.value()}}); });
    if (tunable.items().empty()) continue;
    space.emplace_back(tunable.key(), std::get<Attribute::List>(listed.begin()->second.value()));
  }
  return space;
}

Case read_case(const Node& node, Fixtures& fixtures, FileKind kind) {
  Case named{.name = node["name"].text(), .preset = node["preset"].text_or("")};
  try {
    require_known_keys(node, {"name", "description", "provenance", "attrs", "args", "tunables",
                              "inputs", "outputs", "tolerance", "relTolerance", "allowNaN",
                              "skipGpu", "requires", "preset", "vars", "bench", "tunableSpace"});
    Case item = named;
    item.skip_gpu_reason = read_skip_gpu(node["skipGpu"]);
    item.requirements = package::read_requirements(node["requires"]);
    item.attrs = read_attributes(node["attrs"]);
    item.args = read_attributes(node["args"]);
    item.tunables = read_attributes(node["tunables"]);
    read_tensors(node, fixtures, kind, item);
    for (const Node& var : node["vars"].members()) item.vars.set(var.key(), var.value());
    item.metrics = read_metrics(node["bench"]["metrics"]);
    item.tunable_space = read_tunable_space(node["tunableSpace"]);
    return item;
  } catch (const Unknown& unknown) {
    named.unknown_part = unknown.what();
    named.is_misspelt = unknown.is_misspelt;
    return named;
  }
}

}  // namespace

CaseFile parse_case_file(const lang::Value& json, const std::string& origin, FileKind kind) {
  CaseFile file{.origin = origin};
  const Node root(json, origin, file.warnings);
  root.expect_keys(
      {"$comment", "$schema", "description", "op", "cases", "fixtureArrays", "tunableSpace"});
  file.operator_id = root["op"].text_or("");
  file.tunable_space = read_tunable_space(root["tunableSpace"]);
  constexpr std::size_t most_cases = 100'000;
  Fixtures fixtures{root["fixtureArrays"]};
  for (const Node& item : root["cases"].required().items(most_cases)) {
    file.cases.push_back(read_case(item, fixtures, kind));
  }
  return file;
}

FileKind kind_of(const std::filesystem::path& path, FileKind otherwise) {
  const std::string name = path.filename().string();
  if (name.ends_with("bench.json")) return FileKind::bench;
  return name.ends_with("test.json") ? FileKind::test : otherwise;
}

CaseFile read_case_file(const std::filesystem::path& path, FileKind otherwise) {
  return parse_case_file(lang::read_json_file(path), path.string(), kind_of(path, otherwise));
}

const char* file_name(FileKind kind) {
  return kind == FileKind::test ? "test.json" : "bench.json";
}

std::optional<CaseFile> read_package_cases(const package::Package& package, FileKind kind) {
  const std::optional<std::string> text = package.read(file_name(kind));
  if (!text) return std::nullopt;
  const std::string origin = package.describe(file_name(kind));
  return parse_case_file(at_place(origin, [&] { return lang::parse_json(*text); }), origin, kind);
}

}  // namespace wgk::cases
