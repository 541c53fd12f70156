#include "reference/conversion.h"

#include <cmath>
#include <cstring>
#include <limits>

#include "core/dtype.h"
#include "core/elements.h"

namespace wgk::reference {

std::vector<double> real_elements(const HostTensor& tensor) {
  std::vector<double> values(tensor.element_count());
  read_elements(tensor, 0, values);
  return values;
}

HostTensor from_reals(DType dtype, const Shape& shape, const std::vector<double>& values) {
  HostTensor tensor(dtype, shape);
  write_elements(tensor, 0, values);
  return tensor;
}

HostTensor from_low_bits(DType dtype, const Shape& shape, const std::vector<std::int64_t>& values) {
  HostTensor tensor(dtype, shape);
  const std::size_t size = host_element_bytes(dtype);
  // Hosts are little-endian, as WebGPU is.
  for (std::size_t i = 0; i < values.size(); ++i)
    std::memcpy(&tensor.bytes()[i * size], &values[i], size);
  return tensor;
}

double rounded_to(DType dtype, double value) {
  return dtype == DType::float16 ? to_float(to_float16(value)) : static_cast<float>(value);
}

std::int64_t saturating_int64(double value) {
  if (std::isnan(value)) return 0;
  if (value >= 0x1p63) return std::numeric_limits<std::int64_t>::max();
  return static_cast<std::int64_t>(std::fmax(value, -0x1p63));
}

}  // namespace wgk::reference
