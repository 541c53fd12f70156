#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

namespace wgk::wgsl {

/// A name, a number or one other character, as a view into the source.
using Token = std::string_view;
using Tokens = std::span<const Token>;

/// Drops blanks and comments. Malformed source is left for the compiler to report.
[[nodiscard]] std::vector<Token> tokenize(std::string_view source);

/// What lies between the "(", "{" or "<" that `tokens` begins with and its partner.
/// Empty if there is no partner.
[[nodiscard]] Tokens enclosed(Tokens tokens);

/// Cuts a list at the commas outside brackets and template arguments.
[[nodiscard]] std::vector<Tokens> split_list(Tokens tokens);

/// What follows the first `token`; empty if there is none.
[[nodiscard]] Tokens after(Tokens tokens, Token token);

/// What precedes the first `token`; everything if there is none.
[[nodiscard]] Tokens before(Tokens tokens, Token token);

/// The source from the first token to the last.
[[nodiscard]] std::string_view text_of(Tokens tokens);

}  // namespace wgk::wgsl
