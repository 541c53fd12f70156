#pragma once

#include <optional>
#include <string_view>

#include <nanobind/nanobind.h>

#include "wgk/wgk.h"

// Python's values as wgk's, and back. What is not already in the right form goes to wgk._coercion.
namespace wgk::python {

using Input = Inputs::mapped_type;

/// A Tensor, or a dense array of one of wgk's dtypes. Nothing for any other object.
[[nodiscard]] std::optional<Input> as_input(nanobind::handle value);

/// The same for whatever NumPy can make an array of. Plain numbers take `dtype` if they fit it.
/// Errors name `name`.
[[nodiscard]] Input to_input(std::string_view name, nanobind::handle value,
                             std::optional<DType> dtype);

[[nodiscard]] Attribute to_attribute(std::string_view name, nanobind::handle value);

/// Shares the elements.
[[nodiscard]] nanobind::object to_numpy(HostTensor tensor);

}  // namespace wgk::python
