#include <algorithm>
#include <array>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "core/dtype.h"
#include "core/fail.h"
#include "core/shape.h"
#include "core/suggest.h"
#include "core/tensor_formats.h"

namespace wgk {
namespace {

using Json = nlohmann::json;

/// Enough for some 15,000 tensors. Parsed JSON can take 80 times the size of its text.
constexpr std::uint64_t max_json_header_bytes = 2 << 20;
constexpr std::size_t length_bytes = 8;

struct TypeName {
  std::string_view name;
  DType dtype;
};

constexpr std::array<TypeName, 9> type_names{{
    {"F32", DType::float32},
    {"F16", DType::float16},
    {"I64", DType::int64},
    {"I32", DType::int32},
    {"I16", DType::int16},
    {"I8", DType::int8},
    {"U32", DType::uint32},
    {"U8", DType::uint8},
    {"BOOL", DType::boolean},
}};

DType read_dtype(const Json& entry) {
  const auto member = entry.find("dtype");
  if (member == entry.end() || !member->is_string()) fail("dtype must be a string");
  const auto& name = member->get_ref<const std::string&>();
  const auto found = std::ranges::find(type_names, name, &TypeName::name);
  if (found != type_names.end()) return found->dtype;

  if (name == "F64") refuse_dtype("float64", "array.astype(np.float32)");
  if (name == "U16") refuse_dtype("uint16", "array.astype(np.uint32)");
  if (name == "U64") refuse_dtype("uint64", "array.astype(np.int64)");
  if (name == "BF16") refuse_dtype("bfloat16", "tensor.float() in PyTorch");
  refuse_dtype(fmt::format("of type \"{:.20}\"", name), "");
}

Shape read_sizes(const Json& entry, const char* key) {
  const auto is_size = [](const Json& item) {
    return item.is_number_unsigned() && item.get<std::uint64_t>() < std::uint64_t{1} << 62;
  };
  const auto member = entry.find(key);
  if (member == entry.end() || !member->is_array() ||
      !std::all_of(member->begin(), member->end(), is_size)) {
    fail("{} must be a list of whole numbers from 0 up", key);
  }
  return member->get<Shape>();
}

struct ByteRange {
  std::uint64_t begin;
  std::uint64_t end;
};

ByteRange read_range(const Json& entry) {
  const Shape offsets = read_sizes(entry, "data_offsets");
  if (offsets.size() != 2 || offsets[0] > offsets[1]) fail("data_offsets must be [begin, end]");
  return {static_cast<std::uint64_t>(offsets[0]), static_cast<std::uint64_t>(offsets[1])};
}

StoredTensor read_entry(const Json& entry) {
  const ByteRange range = read_range(entry);
  StoredTensor stored{.type = {read_dtype(entry), read_sizes(entry, "shape")},
                      .offset_bytes = range.begin};
  if (stored.size_bytes() != range.end - range.begin) {
    fail("{} of shape {} takes {} bytes, but data_offsets spans {}", stored.type.dtype,
         format_shape(stored.type.shape), stored.size_bytes(), range.end - range.begin);
  }
  return stored;
}

std::string choose_name(std::vector<std::string> names, std::string_view wanted, bool exact) {
  if (std::ranges::find(names, wanted) != names.end()) return std::string(wanted);
  if (names.empty()) fail("the file holds no tensors");
  if (names.size() == 1 && !exact) return names.front();

  const std::string suggestion = did_you_mean(wanted, names);
  constexpr std::size_t most_listed = 8;
  if (names.size() > most_listed) {
    names[most_listed] = fmt::format("and {} more", names.size() - most_listed);
    names.resize(most_listed + 1);
  }
  fail("no tensor is named \"{}\"; the file holds {:.80}{}\n  choose one with FILE:NAME", wanted,
       fmt::join(names, ", "), suggestion);
}

std::string place_of(std::string_view name) {
  return fmt::format("tensor \"{:.200}\"", name);
}

Json parse_header(const std::string& text) {
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    fail("the header is not valid JSON: {:.200}", error.what());
  }
}

}  // namespace

StoredTensor read_safetensors_header(std::istream& file, std::string_view name, bool exact) {
  const std::string text = read_header_text(file, length_bytes, max_json_header_bytes);
  Json header = parse_header(text);
  header.erase("__metadata__");

  std::vector<std::string> names;
  std::uint64_t data_bytes = 0;
  for (const auto& entry : header.items()) {
    names.push_back(entry.key());
    at_place(place_of(entry.key()),
             [&] { data_bytes = std::max(data_bytes, read_range(entry.value()).end); });
  }

  const std::string chosen = choose_name(names, name, exact);
  StoredTensor stored = at_place(place_of(chosen), [&] { return read_entry(header.at(chosen)); });
  stored.offset_bytes += length_bytes + text.size();
  stored.file_bytes = length_bytes + text.size() + data_bytes;
  return stored;
}

std::string safetensors_header(const std::vector<TensorToWrite>& tensors) {
  Json header = Json::object();
  std::size_t offset = 0;
  for (const auto& [path, name, tensor] : tensors) {
    const std::size_t end = offset + tensor.bytes().size();
    header[name] = {
        {"dtype", std::ranges::find(type_names, tensor.dtype(), &TypeName::dtype)->name},
        {"shape", tensor.shape()},
        {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string text = header.dump(-1, ' ', false, Json::error_handler_t::replace);
  text.resize(round_up<std::size_t>(text.size(), 8), ' ');
  return with_length(text, length_bytes);
}

}  // namespace wgk
