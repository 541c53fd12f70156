#include "wgk/host_tensor.h"

#include <new>

#include "core/dtype.h"
#include "core/fail.h"
#include "core/shape.h"

namespace wgk {

HostTensor::HostTensor(DType dtype, Shape shape)
    : dtype_(dtype),
      shape_(std::move(shape)),
      element_count_(static_cast<std::size_t>(wgk::element_count(shape_))),
      data_(new (std::nothrow) std::byte[size_bytes()]) {
  if (!data_) {
    fail(Error::Kind::out_of_memory, "out of host memory: a {} tensor of shape {} needs {}", dtype_,
         format_shape(shape_), format_bytes(size_bytes()));
  }
}

HostTensor::HostTensor(DType dtype, Shape shape, std::shared_ptr<std::byte[]> elements)
    : dtype_(dtype),
      shape_(std::move(shape)),
      element_count_(static_cast<std::size_t>(wgk::element_count(shape_))),
      data_(std::move(elements)) {
  if (!data_ && element_count_ > 0) fail("the elements of a tensor are null");
}

std::size_t HostTensor::size_bytes() const {
  return element_count_ * host_element_bytes(dtype_);
}

void HostTensor::require_dtype(DType dtype) const {
  if (dtype != dtype_) fail("a {} tensor cannot be read as {}", dtype_, dtype);
}

void HostTensor::require_element_count(std::size_t count) const {
  if (count != element_count_) {
    fail("shape {} has {} elements, but {} values were given", format_shape(shape_), element_count_,
         count);
  }
}

}  // namespace wgk
