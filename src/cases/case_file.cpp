#include "cases/case_file.h"

#include <algorithm>

#include "cases/field.h"
#include "cases/read_data.h"
#include "core/dtype.h"
#include "core/shape.h"
#include "lang/attributes.h"
#include "lang/json.h"

namespace wgk::cases {
namespace {

Attributes read_attributes(const Field& field) {
  lang::Object members;
  for (const std::string& name : field.keys()) members.set(name, field[name].value);
  return at_place(field.path, [&] { return lang::to_attributes(members); });
}

double read_bound(const Field& field, double other) {
  const double bound = field.number_or(other);
  if (bound < 0) fail("{}: is {}, but must not be negative", field.path, bound);
  return bound;
}

Tolerance read_tolerance(const Field& output, const Field& item, DType dtype, FileKind kind) {
  const auto stated = [&](const char* key) { return output[key] ? output[key] : item[key]; };
  const bool half = dtype == DType::float16;
  // Bench data is random and large, so some result always lies near a rounding boundary.
  const bool allow_one_step = kind == FileKind::bench && !stated("tolerance");
  const double one_step = half ? 0x1p-10 : 0x1p-23;
  return {.absolute = read_bound(stated("tolerance"), half ? 1e-3 : 1e-5),
          .relative = read_bound(stated("relTolerance"), allow_one_step ? one_step : 0),
          .allow_nan = stated("allowNaN").flag_or(false)};
}

/// What inputs and outputs have in common.
struct Tensor {
  DType dtype;
  Shape shape;
  std::optional<Data> data;
};

Tensor read_tensor(const Field& field, const Field& fixtures, std::uint64_t default_seed) {
  require_known_keys(field, {"dtype", "shape", "data", "dist", "seed", "scale", "offset", "signed",
                             "min", "max", "mod", "step", "tolerance", "relTolerance", "allowNaN"});
  const DType dtype =
      field["dtype"].as([](const lang::Value& name) { return parse_dtype(name.as_string()); });
  const Shape shape = field["shape"].as(&lang::Value::as_integers);
  const auto count = at_place(field["shape"].path, [&] { return element_count(shape); });
  return {dtype, shape, read_data(field, {dtype, count, default_seed, fixtures})};
}

void read_tensors(const Field& field, const Field& fixtures, FileKind kind, Case& item) {
  bool guessed_formula = false;
  for (const std::string& port : field["inputs"].keys()) {
    // Each input has a seed of its own, or a difference of two would be all zeros.
    const std::uint64_t seed = item.inputs.size();
    auto [dtype, shape, data] = read_tensor(field["inputs"][port], fixtures, seed);
    guessed_formula |= data && std::holds_alternative<Waves>(*data);
    item.inputs.push_back({port, dtype, shape, data ? *data : default_data(dtype, seed)});
  }
  for (const std::string& port : field["outputs"].keys()) {
    const Field output = field["outputs"][port];
    auto [dtype, shape, data] = read_tensor(output, fixtures, 0);
    // On an output, `dist` is only how a benchmark fills it beforehand.
    if (!output["data"] || guessed_formula || std::holds_alternative<Waves>(*data)) data.reset();
    item.outputs.push_back({port, dtype, shape, data, read_tolerance(output, field, dtype, kind)});
  }
}

std::vector<Metric> read_metrics(const Field& list) {
  std::vector<Metric> metrics;
  if (!list) return metrics;
  for (const Field& metric : list.items()) {
    metrics.push_back({metric["type"].text(), metric["value"].as([](const lang::Value& value) {
                         return lang::Expression(value.is_number()
                                                     ? fmt::format("{:f}", value.as_number())
                                                     : value.as_string());
                       })});
  }
  return metrics;
}

std::string read_skip_gpu(const Field& field) {
  if (!field || (field.value.is_bool() && !field.value.as_bool())) return "";
  const Field reason = field["reason"] ? field["reason"] : field["category"];
  return reason ? "skipGpu: " + reason.text() : "skipGpu";
}

Case read_case(const Field& field, const Field& fixtures, FileKind kind) {
  Case named{.name = field["name"].text(), .preset = field["preset"] ? field["preset"].text() : ""};
  try {
    require_known_keys(field, {"name", "description", "provenance", "attrs", "args", "tunables",
                               "inputs", "outputs", "tolerance", "relTolerance", "allowNaN",
                               "skipGpu", "requires", "preset", "vars", "bench"});
    Case item = named;
    item.skip_gpu_reason = read_skip_gpu(field["skipGpu"]);
    item.requirements = field["requires"].value;
    item.attrs = read_attributes(field["attrs"]);
    item.args = read_attributes(field["args"]);
    item.tunables = read_attributes(field["tunables"]);
    read_tensors(field, fixtures, kind, item);
    if (field["vars"]) item.vars = field["vars"].as(&lang::Value::as_object);
    item.metrics = read_metrics(field["bench"]["metrics"]);
    return item;
  } catch (const Unknown& unknown) {
    named.skip_reason = unknown.what();
    return named;
  }
}

TunableSpace read_tunable_space(const Field& field) {
  TunableSpace space;
  for (const std::string& name : field.keys()) {
    std::vector<Attribute> values;
    for (const Field& item : field[name].items()) {
      values.push_back(item.as(
          [&](const lang::Value& value) { return lang::to_attributes({{name, value}}).at(name); }));
    }
    if (!values.empty()) space.emplace_back(name, std::move(values));
  }
  return space;
}

}  // namespace

CaseFile parse_case_file(const lang::Value& json, const std::string& origin, FileKind kind) {
  return at_place(origin, [&] {
    const Field root{json, ""};
    CaseFile file{.origin = origin, .operator_id = root["op"] ? root["op"].text() : ""};
    for (const Field& item : root["cases"].items()) {
      file.cases.push_back(read_case(item, root["fixtureArrays"], kind));
    }
    file.tunable_space = read_tunable_space(root["tunableSpace"]);
    try {
      require_known_keys({json, origin}, {"$schema", "description", "op", "cases", "fixtureArrays",
                                          "tunableSpace"});
    } catch (const Unknown& unknown) {
      file.warnings.emplace_back(unknown.what());
    }
    return file;
  });
}

FileKind kind_of(const std::filesystem::path& path, FileKind otherwise) {
  const std::string name = path.filename().string();
  if (name.ends_with("bench.json")) return FileKind::bench;
  return name.ends_with("test.json") ? FileKind::test : otherwise;
}

CaseFile read_case_file(const std::filesystem::path& path, FileKind otherwise) {
  return parse_case_file(lang::read_json_file(path), path.string(), kind_of(path, otherwise));
}

}  // namespace wgk::cases
