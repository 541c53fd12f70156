#include "core/dtype.h"

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "core/fail.h"

namespace wgk {
namespace {

struct Facts {
  DType dtype;
  std::string_view name;
  int onnx_code;
  std::size_t host_bytes;
  std::size_t gpu_bytes;
  std::string_view wgsl;
};

// In the order of the enumeration.
constexpr std::array<Facts, 9> all_facts{{
    {DType::float32, "float32", 1, 4, 4, "f32"},
    {DType::float16, "float16", 10, 2, 2, "f16"},
    {DType::int32, "int32", 6, 4, 4, "i32"},
    {DType::int16, "int16", 5, 2, 4, "i32"},
    {DType::int8, "int8", 3, 1, 4, "i32"},
    {DType::uint32, "uint32", 12, 4, 4, "u32"},
    {DType::uint8, "uint8", 2, 1, 4, "u32"},
    {DType::boolean, "bool", 9, 1, 4, "u32"},
    {DType::int64, "int64", 7, 8, 8, "vec2<u32>"},
}};

const Facts& facts(DType dtype) {
  return all_facts.at(static_cast<std::size_t>(dtype));
}

}  // namespace

std::string_view to_string(DType dtype) {
  return facts(dtype).name;
}

std::span<const DType> all_dtypes() {
  static constexpr auto dtypes = [] {
    std::array<DType, all_facts.size()> listed{};
    std::ranges::transform(all_facts, listed.begin(), &Facts::dtype);
    return listed;
  }();
  return dtypes;
}

std::optional<DType> find_dtype(std::string_view name) {
  for (const Facts& entry : all_facts) {
    if (entry.name == name) return entry.dtype;
  }
  return std::nullopt;
}

std::optional<DType> find_dtype_by_onnx_code(int code) {
  for (const Facts& entry : all_facts) {
    if (entry.onnx_code == code) return entry.dtype;
  }
  return std::nullopt;
}

DType parse_dtype(std::string_view name) {
  if (const auto dtype = find_dtype(name)) return *dtype;
  fail("unknown dtype \"{}\"\n  the dtypes are {}", name, fmt::join(all_dtypes(), ", "));
}

int onnx_code(DType dtype) {
  return facts(dtype).onnx_code;
}

bool is_floating(DType dtype) {
  return dtype == DType::float32 || dtype == DType::float16;
}

std::size_t host_element_bytes(DType dtype) {
  return facts(dtype).host_bytes;
}

std::size_t gpu_element_bytes(DType dtype) {
  return facts(dtype).gpu_bytes;
}

std::string_view wgsl_type(DType dtype) {
  return facts(dtype).wgsl;
}

}  // namespace wgk
