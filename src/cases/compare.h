#pragma once

#include <optional>
#include <string>

#include "wgk/host_tensor.h"

namespace wgk::cases {

/// A float passes if |got - want| <= absolute + relative * |want|. Infinities must be equal, and
/// so must integers.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
  bool allow_nan = false;  ///< Whether NaN matches NaN.
};

/// The format's, for an output that states none.
[[nodiscard]] Tolerance default_tolerance(DType dtype);

/// Nothing if every element passes. Otherwise how many fail, and the first and the worst of them.
/// Integer dtypes may differ, since a narrowed port is stored in another than it is computed in.
[[nodiscard]] std::optional<std::string> find_mismatch(const HostTensor& got,
                                                       const HostTensor& want,
                                                       const Tolerance& tolerance);

}  // namespace wgk::cases
