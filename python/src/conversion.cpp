#include "conversion.h"

#include <algorithm>

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "bindings.h"
#include "core/dtype.h"
#include "core/fail.h"

namespace wgk::python {
namespace {

using DenseArray = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;

constexpr int max_attribute_depth = 16;
/// A large input is only uploaded. A model's plan may keep a small one, which must not change.
constexpr std::size_t min_shared_bytes = 1 << 20;

nb::dlpack::dtype dlpack_dtype(DType dtype) {
  using Code = nb::dlpack::dtype_code;
  Code code = is_floating(dtype) ? Code::Float : Code::Int;
  if (dtype == DType::uint8 || dtype == DType::uint32) code = Code::UInt;
  if (dtype == DType::boolean) code = Code::Bool;
  return {.code = static_cast<std::uint8_t>(code),
          .bits = static_cast<std::uint8_t>(8 * host_element_bytes(dtype)),
          .lanes = 1};
}

std::optional<DType> dtype_of_array(const DenseArray& array) {
  for (const DType dtype : all_dtypes()) {
    if (dlpack_dtype(dtype) == array.dtype()) return dtype;
  }
  return std::nullopt;
}

HostTensor to_host_tensor(const DenseArray& array, DType dtype) {
  Shape shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
  auto* const bytes = static_cast<std::byte*>(const_cast<void*>(array.data()));
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(bytes) % array.itemsize() == 0;
  if (is_aligned && array.nbytes() >= min_shared_bytes) {
    return {dtype, std::move(shape), std::shared_ptr<std::byte[]>(bytes, [array](std::byte*) {})};
  }
  HostTensor tensor(dtype, std::move(shape));
  std::copy_n(bytes, array.nbytes(), tensor.bytes().begin());
  return tensor;
}

nb::object coercion(const char* function) {
  return nb::module_::import_("wgk._coercion").attr(function);
}

Attribute nested_attribute(std::string_view name, nb::handle value, int depth) {
  if (depth > max_attribute_depth) fail("{}: its lists are nested too deeply", name);
  if (nb::isinstance<nb::bool_>(value)) return nb::cast<bool>(value);
  if (nb::isinstance<nb::int_>(value) || nb::isinstance<nb::float_>(value)) {
    return static_cast<double>(nb::float_(value));
  }
  if (nb::isinstance<nb::str>(value)) return nb::cast<std::string>(value);
  if (nb::isinstance<nb::list>(value) || nb::isinstance<nb::tuple>(value)) {
    Attribute::List items;
    for (const nb::handle item : value) items.push_back(nested_attribute(name, item, depth + 1));
    return items;
  }
  if (nb::isinstance<nb::dict>(value)) {
    Attribute::Members members;
    for (const auto [key, item] : nb::borrow<nb::dict>(value)) {
      members.emplace_back(nb::str(key).c_str(), nested_attribute(name, item, depth + 1));
    }
    return Attribute::object(std::move(members));
  }
  return nested_attribute(name, coercion("plain_attribute")(name, value), depth + 1);
}

}  // namespace

std::optional<Input> as_input(nb::handle value) {
  if (nb::isinstance<TensorObject>(value)) return nb::cast<const TensorObject&>(value).tensor.get();
  DenseArray array;
  if (!nb::try_cast(value, array, false)) return std::nullopt;
  const std::optional<DType> dtype = dtype_of_array(array);
  if (!dtype) return std::nullopt;
  return to_host_tensor(array, *dtype);
}

Input to_input(std::string_view name, nb::handle value, std::optional<DType> dtype) {
  if (std::optional<Input> input = as_input(value)) return std::move(*input);
  const auto wanted = dtype ? std::optional(to_string(*dtype)) : std::nullopt;
  return as_input(coercion("dense_array")(name, value, wanted)).value();
}

Attribute to_attribute(std::string_view name, nb::handle value) {
  return nested_attribute(name, value, 0);
}

nb::object to_numpy(HostTensor tensor) {
  auto* const kept = new HostTensor(std::move(tensor));
  const nb::capsule owner(kept, [](void* held) noexcept { delete static_cast<HostTensor*>(held); });
  const std::vector<std::size_t> shape(kept->shape().begin(), kept->shape().end());
  return nb::ndarray<nb::numpy>(kept->bytes().data(), shape.size(), shape.data(), owner, nullptr,
                                dlpack_dtype(kept->dtype()))
      .cast();
}

}  // namespace wgk::python
