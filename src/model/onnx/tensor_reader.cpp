#include "model/onnx/tensor_reader.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <utility>

#include "core/dtype.h"
#include "core/fail.h"
#include "core/shape.h"
#include "model/onnx/outline.h"

namespace wgk::model {
namespace {

/// For all of a model's sparse tensors. A few bytes of the file can claim any shape.
constexpr std::uint64_t max_dense_bytes = 128 << 20;

template <typename Element, typename Numbers>
HostTensor tensor_of(Shape shape, const Numbers& numbers) {
  // Counted before anything is allocated, since a damaged file may claim any shape.
  if (std::cmp_not_equal(numbers.size(), element_count(shape))) {
    fail("shape {} has {} elements, but the file holds {}", format_shape(shape),
         element_count(shape), numbers.size());
  }
  HostTensor tensor(dtype_of<Element>(), std::move(shape));
  std::ranges::transform(numbers, tensor.elements<Element>().begin(), [](auto number) {
    if constexpr (std::is_same_v<Element, Float16>) {
      return Float16{static_cast<std::uint16_t>(number)};
    } else {
      return static_cast<Element>(number);
    }
  });
  return tensor;
}

HostTensor from_typed_fields(const onnx::TensorProto& proto, DType dtype, const Shape& shape) {
  switch (dtype) {
    case DType::float32:
      return tensor_of<float>(shape, proto.float_data());
    case DType::float16:
      return tensor_of<Float16>(shape, proto.int32_data());
    case DType::int32:
      return tensor_of<std::int32_t>(shape, proto.int32_data());
    case DType::int16:
      return tensor_of<std::int16_t>(shape, proto.int32_data());
    case DType::int8:
      return tensor_of<std::int8_t>(shape, proto.int32_data());
    case DType::uint32:
      return tensor_of<std::uint32_t>(shape, proto.uint64_data());
    case DType::uint8:
      return tensor_of<std::uint8_t>(shape, proto.int32_data());
    case DType::boolean:
      return tensor_of<bool>(shape, proto.int32_data());
    case DType::int64:
      break;
  }
  return tensor_of<std::int64_t>(shape, proto.int64_data());
}

HostTensor from_raw_data(std::string_view raw, DType dtype, const Shape& shape) {
  require_size(dtype, shape, raw.size());
  if (dtype == DType::boolean) return tensor_of<bool>(shape, raw);
  HostTensor tensor(dtype, shape);
  std::ranges::copy(std::as_bytes(std::span(raw)), tensor.bytes().begin());
  return tensor;
}

std::uint64_t byte_count_in(const onnx::StringStringEntryProto& entry) {
  const std::string& text = entry.value();
  const char* const end = text.data() + text.size();
  std::uint64_t count = 0;
  const auto parsed = std::from_chars(text.data(), end, count);
  if (parsed.ec != std::errc() || parsed.ptr != end) {
    fail("the {} of its external data is {:?}, expected a number of bytes", entry.key(), text);
  }
  return count;
}

StoredRange stored_range(const onnx::TensorProto& proto) {
  StoredRange range{.location = ""};
  for (const auto& entry : proto.external_data()) {
    if (entry.key() == in_model_key) range.location.reset();
    if (entry.key() == "location") range.location = entry.value();
    if (entry.key() == "offset") range.offset = byte_count_in(entry);
    if (entry.key() == "length") range.length = byte_count_in(entry);
  }
  return range;
}

/// `indices` has a position in the flat tensor for each value, or a row of coordinates.
void scatter_into(HostTensor& dense, const HostTensor& values, const HostTensor& indices) {
  const Shape sizes =
      indices.shape().size() == 2 ? dense.shape() : Shape{element_count(dense.shape())};
  if (indices.dtype() != DType::int64 ||
      indices.element_count() != values.element_count() * sizes.size()) {
    fail("its indices are {} {}, expected int64 for {} values", indices.dtype(),
         format_shape(indices.shape()), values.element_count());
  }
  const std::size_t width = host_element_bytes(dense.dtype());
  auto next_index = indices.elements<std::int64_t>().begin();
  for (std::size_t value = 0; value < values.element_count(); ++value) {
    std::int64_t position = 0;
    for (const std::int64_t size : sizes) {
      const std::int64_t index = *next_index++;
      if (index < 0 || index >= size) fail("index {} is outside a size of {}", index, size);
      position = position * size + index;
    }
    std::ranges::copy(values.bytes().subspan(value * width, width),
                      dense.bytes().subspan(static_cast<std::size_t>(position) * width).begin());
  }
}

}  // namespace

std::optional<HostTensor> TensorReader::read(const onnx::TensorProto& proto) {
  if (proto.data_type() == onnx::TensorProto::UNDEFINED) fail("it has no data type");
  const std::optional<DType> dtype = read_dtype(proto.data_type());
  if (!dtype) return std::nullopt;
  const Shape shape(proto.dims().begin(), proto.dims().end());
  if (proto.data_location() == onnx::TensorProto::EXTERNAL) {
    return data_.reserve(stored_range(proto), *dtype, shape);
  }
  return proto.has_raw_data() ? from_raw_data(proto.raw_data(), *dtype, shape)
                              : from_typed_fields(proto, *dtype, shape);
}

std::optional<HostTensor> TensorReader::read(const onnx::SparseTensorProto& proto) {
  const std::optional<HostTensor> values = read(proto.values());
  const std::optional<HostTensor> indices = read(proto.indices());
  if (!values || !indices) return std::nullopt;
  data_.fill();

  const Shape shape(proto.dims().begin(), proto.dims().end());
  dense_bytes_ += host_bytes(values->dtype(), shape);
  if (dense_bytes_ > max_dense_bytes) {
    fail("the sparse tensors take over {} once they are dense", format_bytes(max_dense_bytes));
  }
  HostTensor dense(values->dtype(), shape);
  std::ranges::fill(dense.bytes(), std::byte{0});
  scatter_into(dense, *values, *indices);
  return dense;
}

void TensorReader::note_if_lacking(const onnx::TypeProto& type) {
  if (type.has_sequence_type()) unread_.types.emplace("sequence");
  if (type.has_map_type()) unread_.types.emplace("map");
  if (type.has_optional_type()) unread_.types.emplace("optional");
  if (type.has_sparse_tensor_type()) unread_.types.emplace("sparse tensor");
  const int code = type.tensor_type().elem_type();
  if (code != onnx::TensorProto::UNDEFINED) read_dtype(code);
}

std::optional<DType> TensorReader::read_dtype(int code) {
  const std::optional<DType> dtype = find_dtype_by_onnx_code(code);
  if (!dtype) unread_.types.insert(onnx_type_name(code));
  return dtype;
}

DeclaredType declared_type(const onnx::TypeProto& type) {
  DeclaredType declared{.dtype = find_dtype_by_onnx_code(type.tensor_type().elem_type())};
  if (!type.tensor_type().has_shape()) return declared;
  declared.shape.emplace();
  for (const auto& axis : type.tensor_type().shape().dim()) {
    // Some exporters write -1 for a size that the caller chooses.
    const bool is_fixed = axis.has_dim_value() && axis.dim_value() >= 0;
    declared.shape->push_back(
        {is_fixed ? std::optional(axis.dim_value()) : std::nullopt, axis.dim_param()});
  }
  return declared;
}

HostTensor numbers_in(const onnx::AttributeProto& proto) {
  switch (proto.type()) {
    case onnx::AttributeProto::FLOAT:
      return tensor_of<float>({}, std::array{proto.f()});
    case onnx::AttributeProto::INT:
      return tensor_of<std::int64_t>({}, std::array{proto.i()});
    case onnx::AttributeProto::FLOATS:
      return tensor_of<float>({proto.floats_size()}, proto.floats());
    default:
      return tensor_of<std::int64_t>({proto.ints_size()}, proto.ints());
  }
}

std::string onnx_type_name(std::int64_t code) {
  if (code == onnx::TensorProto::DOUBLE) return "float64";
  if (!std::in_range<int>(code) || !onnx::TensorProto::DataType_IsValid(static_cast<int>(code))) {
    return fmt::format("data type {}", code);
  }
  std::string name(
      onnx::TensorProto::DataType_Name(static_cast<onnx::TensorProto::DataType>(code)));
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  return name;
}

}  // namespace wgk::model
