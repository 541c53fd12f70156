#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace wgk {

enum class DType { float32, float16, int32, int16, int8, uint32, uint8, boolean, int64 };

/// The name that manifests use: "float32", "bool".
[[nodiscard]] std::string_view to_string(DType dtype);

using Shape = std::vector<std::int64_t>;

/// The bits of an IEEE 754 binary16 number.
struct Float16 {
  std::uint16_t bits;
};

/// The DType whose elements are `T` in host memory.
template <typename T>
consteval DType dtype_of() {
  if constexpr (std::is_same_v<T, float>)
    return DType::float32;
  else if constexpr (std::is_same_v<T, Float16>)
    return DType::float16;
  else if constexpr (std::is_same_v<T, std::int32_t>)
    return DType::int32;
  else if constexpr (std::is_same_v<T, std::int16_t>)
    return DType::int16;
  else if constexpr (std::is_same_v<T, std::int8_t>)
    return DType::int8;
  else if constexpr (std::is_same_v<T, std::uint32_t>)
    return DType::uint32;
  else if constexpr (std::is_same_v<T, std::uint8_t>)
    return DType::uint8;
  else if constexpr (std::is_same_v<T, bool>)
    return DType::boolean;
  else {
    static_assert(std::is_same_v<T, std::int64_t>, "no DType has this element type");
    return DType::int64;
  }
}

/// A dense row-major tensor in host memory, laid out as in C and NumPy.
/// Copies share their elements.
class HostTensor {
 public:
  /// Leaves the elements uninitialised. Throws Error for a negative or absurd shape.
  HostTensor(DType dtype, Shape shape);

  /// Shares `elements`, which must be as many as `shape` has, and aligned for their type.
  HostTensor(DType dtype, Shape shape, std::shared_ptr<std::byte[]> elements);

  /// Copies `values`. Throws Error unless there is one for each element.
  template <typename T>
  HostTensor(Shape shape, const std::vector<T>& values)
      : HostTensor(dtype_of<T>(), std::move(shape)) {
    require_element_count(values.size());
    T* element = elements<T>().data();
    for (const T value : values) *element++ = value;
  }

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::size_t element_count() const { return element_count_; }

  [[nodiscard]] std::span<std::byte> bytes() { return {data_.get(), size_bytes()}; }
  [[nodiscard]] std::span<const std::byte> bytes() const { return {data_.get(), size_bytes()}; }

  /// Throws Error unless `T` is this tensor's element type.
  template <typename T>
  [[nodiscard]] std::span<T> elements() {
    require_dtype(dtype_of<T>());
    return {reinterpret_cast<T*>(data_.get()), element_count_};
  }
  template <typename T>
  [[nodiscard]] std::span<const T> elements() const {
    require_dtype(dtype_of<T>());
    return {reinterpret_cast<const T*>(data_.get()), element_count_};
  }

 private:
  [[nodiscard]] std::size_t size_bytes() const;
  void require_dtype(DType dtype) const;
  void require_element_count(std::size_t count) const;

  DType dtype_;
  Shape shape_;
  std::size_t element_count_;
  std::shared_ptr<std::byte[]> data_;
};

}  // namespace wgk
