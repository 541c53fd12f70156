#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include <fmt/ranges.h>

#include "core/fail.h"
#include "core/shape.h"
#include "core/tensor_formats.h"

namespace wgk {
namespace {

constexpr std::uint64_t max_npy_header_bytes = 1 << 20;

struct TypeCode {
  std::string_view code;
  DType dtype;
};

constexpr std::array<TypeCode, 9> type_codes{{
    {"f4", DType::float32},
    {"f2", DType::float16},
    {"i8", DType::int64},
    {"i4", DType::int32},
    {"i2", DType::int16},
    {"i1", DType::int8},
    {"u4", DType::uint32},
    {"u1", DType::uint8},
    {"b1", DType::boolean},
}};

DType parse_type_code(std::string_view code) {
  const auto found = std::ranges::find(type_codes, code, &TypeCode::code);
  if (found != type_codes.end()) return found->dtype;

  if (code.starts_with('O')) {
    fail(
        "the array holds pickled Python objects, which are never loaded\n"
        "  convert it before saving: array.astype(np.float32)");
  }
  if (code.starts_with('f')) {
    refuse_dtype(code == "f8" ? "float64" : "long double", "array.astype(np.float32)");
  }
  if (code == "u2") refuse_dtype("uint16", "array.astype(np.uint32)");
  if (code == "u8") refuse_dtype("uint64", "array.astype(np.int64)");
  if (code.starts_with('c')) refuse_dtype("complex", "array.real.astype(np.float32)");
  if (code.starts_with('U') || code.starts_with('S')) refuse_dtype("text", "");
  refuse_dtype(fmt::format("of NumPy type \"{:.20}\"", code), "");
}

/// Reads the Python literal in a header: {'descr': '<f4', 'fortran_order': False, 'shape': (2,), }
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  StoredTensor parse() {
    std::optional<std::string_view> descr;
    std::optional<bool> fortran_order;
    std::optional<Shape> shape;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = text();
      expect(":");
      if (key == "descr") {
        descr = plain_descr();
      } else if (key == "fortran_order") {
        fortran_order = boolean();
      } else if (key == "shape") {
        shape = sizes();
      } else {
        fail("the header has an unknown key \"{:.40}\"", key);
      }
      end_item("}");
    }
    if (!descr || !fortran_order || !shape) {
      fail("the header needs descr, fortran_order and shape");
    }

    const bool big_endian = descr->starts_with('>');
    if (descr->find_first_of("<>|=") == 0) descr->remove_prefix(1);
    return {.type = {parse_type_code(*descr), *shape},
            .big_endian = big_endian,
            .column_major = *fortran_order};
  }

 private:
  [[noreturn]] void fail_expecting(std::string_view wanted) const {
    fail("the header is damaged: expected {}, found \"{:.20}\"", wanted,
         rest_.substr(0, rest_.find('\n')));
  }

  bool next_is(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.starts_with(token);
  }

  bool accept(std::string_view token) {
    if (!next_is(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail_expecting(fmt::format("\"{}\"", token));
  }

  void end_item(std::string_view closer) {
    if (!next_is(closer)) expect(",");
  }

  std::string_view text() {
    accept("u");  // Python 2 marks Unicode strings.
    if (!next_is("'") && !next_is("\"")) fail_expecting("a string");
    const std::size_t end = rest_.find(rest_.front(), 1);
    if (end == std::string_view::npos) fail_expecting("a closed string");
    const std::string_view contents = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return contents;
  }

  std::string_view plain_descr() {
    if (next_is("[")) {
      fail("the array is structured, with named fields\n  save one field: array[\"name\"]");
    }
    return text();
  }

  bool boolean() {
    if (accept("True")) return true;
    expect("False");
    return false;
  }

  Shape sizes() {
    Shape shape;
    expect("(");
    while (!accept(")")) {
      const auto [end, error] =
          std::from_chars(rest_.data(), rest_.data() + rest_.size(), shape.emplace_back());
      if (error != std::errc()) fail_expecting("a size");
      rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
      accept("L");  // Python 2 marks long integers.
      end_item(")");
    }
    return shape;
  }

  std::string_view rest_;
};

}  // namespace

StoredTensor read_npy_header(std::istream& file) {
  file.seekg(npy_magic.size());
  const int major = file.get();
  const int minor = file.get();
  if (file && (major < 1 || major > 3)) {
    fail("the file has .npy version {}.{}; versions 1 to 3 can be read", major, minor);
  }
  const std::string header = read_header_text(file, major == 1 ? 2 : 4, max_npy_header_bytes);

  StoredTensor stored = HeaderParser(header).parse();
  stored.offset_bytes = static_cast<std::uint64_t>(file.tellg());
  stored.file_bytes = stored.offset_bytes + stored.size_bytes();
  return stored;
}

std::string npy_header(const HostTensor& tensor) {
  const std::string_view code =
      std::ranges::find(type_codes, tensor.dtype(), &TypeCode::dtype)->code;
  std::string text =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  code.ends_with('1') ? '|' : '<', code, fmt::join(tensor.shape(), ", "),
                  tensor.shape().size() == 1 ? "," : "");

  // Spaces and a newline bring the elements to a multiple of 64 bytes.
  constexpr std::size_t prefix_bytes = npy_magic.size() + 4;
  text.resize(round_up<std::size_t>(prefix_bytes + text.size() + 1, 64) - prefix_bytes, ' ');
  text.back() = '\n';
  return std::string(npy_magic) + '\1' + '\0' + with_length(text, 2);
}

}  // namespace wgk
