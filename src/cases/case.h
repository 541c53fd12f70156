#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cases/compare.h"
#include "cases/data.h"
#include "lang/expression.h"
#include "lang/value.h"
#include "package/package.h"
#include "package/requirements.h"
#include "plan/request.h"
#include "wgk/attribute.h"

namespace wgk::cases {

struct Input {
  std::string port;
  DType dtype = DType::float32;  ///< The storage dtype, as is an output's.
  Shape shape;
  Data data;
};

struct Output {
  std::string port;
  DType dtype = DType::float32;
  Shape shape;
  /// Absent if the file has none, or if the case uses `fillFloat32`, whose formula is our guess.
  std::optional<Data> expected;
  Tolerance tolerance;
};

/// Work per call, as the case's author counts it.
struct Metric {
  std::string type;  ///< "bandwidth" counts bytes, "gflops" operations.
  lang::Expression amount;
};

/// Each tunable's values to try, in the file's order.
using TunableSpace = std::vector<std::pair<std::string, std::vector<Attribute>>>;

/// One entry of a test.json or bench.json.
struct Case {
  std::string name;
  std::string preset;
  /// Names what wgk does not know, if the case uses such. Then only the fields above are set.
  std::string unknown_part;
  /// That part is nearly a known name. So it is a mistake, and not from a later format.
  bool is_misspelt = false;
  /// If not empty, why the case is not expected to pass on a GPU. It can still be planned.
  std::string skip_gpu_reason;
  package::Requirements requirements;

  Attributes attrs;
  Attributes args;
  Attributes tunables;
  std::vector<Input> inputs;
  std::vector<Output> outputs;

  lang::Object vars;
  std::vector<Metric> metrics;
  TunableSpace tunable_space;  ///< Replaces the file's values for these tunables.
};

/// By port.
using Tensors = std::map<std::string, HostTensor, std::less<>>;

/// Generates no data but that of the small inputs which the planner reads.
[[nodiscard]] plan::Request to_request(const Case& item, const package::Package& package);

[[nodiscard]] Tensors generate_inputs(const Case& item);

/// Throws Error if the metric's expression fails.
[[nodiscard]] double evaluate(const Metric& metric, const Case& item);

}  // namespace wgk::cases
