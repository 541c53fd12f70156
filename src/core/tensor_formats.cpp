#include "core/tensor_formats.h"

#include "core/fail.h"
#include "core/shape.h"

namespace wgk {
namespace {

std::string read_exactly(std::istream& file, std::uint64_t count) {
  std::string text(count, '\0');
  if (!file.read(text.data(), static_cast<std::streamsize>(count))) {
    fail("the file is truncated: it ends inside its header");
  }
  return text;
}

}  // namespace

std::uint64_t StoredTensor::size_bytes() const {
  return host_bytes(type.dtype, type.shape);
}

std::string read_header_text(std::istream& file, std::size_t length_bytes,
                             std::uint64_t max_bytes) {
  const std::string field = read_exactly(file, length_bytes);
  std::uint64_t length = 0;
  for (std::size_t i = 0; i < length_bytes; ++i) {
    length |= std::uint64_t{static_cast<unsigned char>(field[i])} << (8 * i);
  }
  if (length > max_bytes) {
    fail("the header claims to be {} long; the limit is {}", format_bytes(length),
         format_bytes(max_bytes));
  }
  return read_exactly(file, length);
}

std::string with_length(std::string_view text, std::size_t length_bytes) {
  std::string result;
  for (std::size_t i = 0; i < length_bytes; ++i) {
    result += static_cast<char>(std::uint64_t{text.size()} >> (8 * i));
  }
  return result.append(text);
}

void refuse_dtype(std::string_view dtype, std::string_view conversion) {
  fail("the tensor is {}, which WebGPU cannot hold\n  {}{}", dtype,
       conversion.empty() ? "save it as float32, float16, bool or integers"
                          : "convert it before saving: ",
       conversion);
}

}  // namespace wgk
