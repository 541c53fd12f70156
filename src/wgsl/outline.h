#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "wgsl/tokens.h"

namespace wgk::wgsl {

/// A variable, a parameter or a struct's member.
struct Field {
  Token name;
  Tokens type;
  Token builtin{};  ///< The argument of its `@builtin`, if it has one.
};

/// The module-scope declarations of a shader, as views into its source.
/// Whatever is malformed is left out, for the compiler to report.
class Outline {
 public:
  /// `source` must outlive the outline.
  explicit Outline(std::string_view source);
  Outline(const Outline&) = delete;
  Outline& operator=(const Outline&) = delete;

  /// `type` with aliases followed.
  [[nodiscard]] Tokens resolve(Tokens type) const;

  /// Null unless the resolved `type` is a struct.
  [[nodiscard]] const std::vector<Field>* members(Tokens type) const;

  std::vector<Token> tokens;
  std::vector<Tokens> directives;          ///< Each `enable` and `requires`, with its semicolon.
  std::map<Token, Tokens> constants;       ///< The initialisers of `const` and `override`.
  std::vector<Field> workgroup_variables;  ///< But for those never mentioned again.

  // Of the entry point, `main`. The brackets are empty if there is none.
  std::vector<Tokens> workgroup_size;
  std::vector<Field> parameters;
  Token parameter_list_bracket;
  Token body_bracket;

 private:
  void read_declaration(Tokens declaration);
  void read_entry_point(Tokens declaration, Tokens signature);
  void drop_unused_variables();

  std::map<Token, Tokens> aliases_;
  std::map<Token, std::vector<Field>> structs_;
};

/// The template arguments of a type: `f32` and `64` for `array<f32, 64>`.
[[nodiscard]] std::vector<Tokens> type_arguments(Tokens type);

}  // namespace wgk::wgsl
