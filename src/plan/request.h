#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "wgk/host_tensor.h"
#include "wgk/kernel.h"

namespace wgk::plan {

/// An input, without its elements.
struct InputSpec {
  /// The port's logical dtype or, for a narrowed int64 port, its storage dtype.
  DType dtype = DType::float32;
  Shape shape{};
  /// The elements, for the small inputs that inputs_read_by_planner names.
  std::optional<std::vector<double>> values{};
  /// Where it came from, such as a file name. For messages only.
  std::string origin{};
};

struct Request {
  std::map<std::string, InputSpec, std::less<>> inputs{};
  CallOptions options{};
};

}  // namespace wgk::plan
