#include "wgsl/workgroup_needs.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "wgsl/outline.h"

namespace wgk::wgsl {
namespace {

// Sizes are doubles, which cannot overflow, and NaN spreads from anything not understood.
constexpr double unknown = NAN;

struct Layout {
  double size = unknown;
  double alignment = unknown;
};

double round_up(double value, double multiple) {
  return std::ceil(value / multiple) * multiple;
}

double literal_value(Token token) {
  if (token.ends_with('u') || token.ends_with('i')) token.remove_suffix(1);
  const bool hexadecimal = token.starts_with("0x");
  if (hexadecimal) token.remove_prefix(2);
  std::uint32_t value = 0;
  const char* const end = token.data() + token.size();
  const auto parsed = std::from_chars(token.data(), end, value, hexadecimal ? 16 : 10);
  return parsed.ec == std::errc{} && parsed.ptr == end ? value : unknown;
}

/// The place of the last of `operators` outside parentheses, or 0.
std::size_t find_operator(Tokens tokens, std::string_view operators) {
  int depth = 0;
  for (std::size_t at = tokens.size() - 1; at > 0; --at) {
    const char character = tokens[at].front();
    depth += character == ')' ? 1 : character == '(' ? -1 : 0;
    if (depth == 0 && operators.find(character) != std::string_view::npos) return at;
  }
  return 0;
}

double apply(char operation, double left, double right) {
  switch (operation) {
    case '<':
      return left * std::exp2(right);
    case '>':
      return std::floor(left / std::exp2(right));
    case '+':
      return left + right;
    case '-':
      return left - right;
    case '*':
      return left * right;
    case '/':
      return std::trunc(left / right);
    default:
      return std::fmod(left, right);
  }
}

class Measurer {
 public:
  explicit Measurer(const Outline& outline) : outline_(outline) {}

  double value(Tokens tokens, int depth = 0) {
    if (tokens.empty() || !spend(tokens.size(), depth)) return unknown;
    for (const std::string_view operators : {"<>", "+-", "*/%"}) {
      const std::size_t at = find_operator(tokens, operators);
      if (at == 0) continue;
      const std::size_t left_size = operators == "<>" ? at - 1 : at;  // A shift is two tokens.
      return apply(tokens[at].front(), value(tokens.first(left_size), depth + 1),
                   value(tokens.subspan(at + 1), depth + 1));
    }
    if (tokens[0] == "(") return value(enclosed(tokens), depth + 1);
    if (tokens.size() > 1) return call(tokens[0], split_list(enclosed(tokens.subspan(1))), depth);
    const auto constant = outline_.constants.find(tokens[0]);
    return constant != outline_.constants.end() ? value(constant->second, depth + 1)
                                                : literal_value(tokens[0]);
  }

  Layout layout(Tokens type, int depth = 0) {
    type = outline_.resolve(type);
    if (type.empty() || !spend(type.size(), depth)) return {};
    if (const auto* members = outline_.members(type)) return struct_layout(*members, depth);

    const Token name = type[0];
    const std::vector<Tokens> arguments = type_arguments(type);
    if (name == "array" && arguments.size() == 2) {
      const Layout item = layout(arguments[0], depth + 1);
      return {value(arguments[1]) * round_up(item.size, item.alignment), item.alignment};
    }
    const double scalar = !arguments.empty() ? layout(arguments[0], depth + 1).size
                          : name == "f16" || name.ends_with('h') ? 2
                                                                 : 4;
    const auto vector = [&](char width) {
      return Layout{scalar * (width - '0'), scalar * (width == '2' ? 2 : 4)};
    };
    if (name.size() >= 4 && name.starts_with("vec")) return vector(name[3]);
    if (name.size() >= 6 && name.starts_with("mat")) {
      const double column = vector(name[5]).alignment;
      return {(name[3] - '0') * column, column};
    }
    return {scalar, scalar};
  }

 private:
  /// Bounds the work on constants and types that are cyclic or double at each step.
  bool spend(std::size_t tokens, int depth) {
    spent_ += tokens;
    return depth < 64 && spent_ < 1'000'000;
  }

  double call(Token function, const std::vector<Tokens>& arguments, int depth) {
    if (arguments.size() == 1 && (function == "u32" || function == "i32")) {
      return value(arguments[0], depth + 1);
    }
    if (arguments.size() != 2 || (function != "min" && function != "max")) return unknown;
    const double a = value(arguments[0], depth + 1);
    const double b = value(arguments[1], depth + 1);
    if (std::isnan(a + b)) return unknown;
    return function == "min" ? std::min(a, b) : std::max(a, b);
  }

  Layout struct_layout(const std::vector<Field>& members, int depth) {
    Layout whole{0, 1};
    for (const Field& member : members) {
      const Layout part = layout(member.type, depth + 1);
      whole.size = round_up(whole.size, part.alignment) + part.size;
      whole.alignment = std::max(whole.alignment, part.alignment);
    }
    return {round_up(whole.size, whole.alignment), whole.alignment};
  }

  const Outline& outline_;
  std::size_t spent_ = 0;
};

std::optional<std::uint64_t> to_count(double value) {
  if (!(value >= 0)) return std::nullopt;
  return static_cast<std::uint64_t>(std::min(value, 0x1p53));
}

std::optional<std::array<std::uint64_t, 3>> measure_size(const Outline& outline) {
  if (outline.workgroup_size.empty() || outline.workgroup_size.size() > 3) return std::nullopt;
  std::array<std::uint64_t, 3> size{1, 1, 1};
  for (std::size_t axis = 0; axis < outline.workgroup_size.size(); ++axis) {
    const auto count = to_count(Measurer(outline).value(outline.workgroup_size[axis]));
    if (!count) return std::nullopt;
    size.at(axis) = *count;
  }
  return size;
}

std::optional<std::uint64_t> measure_memory(const Outline& outline) {
  Measurer measurer(outline);
  double bytes = 0;
  for (const Field& variable : outline.workgroup_variables) {
    bytes += round_up(measurer.layout(variable.type).size, 16);
  }
  return to_count(bytes);
}

}  // namespace

WorkgroupNeeds workgroup_needs(std::string_view source) {
  const Outline outline(source);
  return {measure_size(outline), measure_memory(outline)};
}

}  // namespace wgk::wgsl
