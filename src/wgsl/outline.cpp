#include "wgsl/outline.h"

#include <algorithm>

namespace wgk::wgsl {
namespace {

Tokens skip_attributes(Tokens tokens) {
  while (tokens.size() > 2 && tokens.front() == "@") {
    tokens = tokens.subspan(2);
    if (tokens.front() == "(")
      tokens = tokens.subspan(std::min(enclosed(tokens).size() + 2, tokens.size()));
  }
  return tokens;
}

Tokens attribute_arguments(Tokens tokens, Token attribute) {
  return enclosed(after(tokens.first(tokens.size() - skip_attributes(tokens).size()), attribute));
}

std::vector<Field> read_fields(Tokens list) {
  std::vector<Field> fields;
  for (const Tokens item : split_list(list)) {
    const Tokens field = skip_attributes(item);
    if (field.size() < 3) continue;
    const Tokens builtin = attribute_arguments(item, "builtin");
    fields.push_back({field[0], field.subspan(2), builtin.empty() ? Token{} : builtin[0]});
  }
  return fields;
}

/// A declaration ends at a semicolon, or with its braces.
std::size_t declaration_length(Tokens tokens) {
  int depth = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at] == "{") ++depth;
    if (tokens[at] == "}" ? --depth <= 0 : tokens[at] == ";" && depth == 0) return at + 1;
  }
  return tokens.size();
}

}  // namespace

Outline::Outline(std::string_view source) : tokens(tokenize(source)) {
  for (Tokens rest = tokens; !rest.empty();) {
    const std::size_t length = declaration_length(rest);
    read_declaration(rest.first(length));
    rest = rest.subspan(length);
  }
  drop_unused_variables();
}

void Outline::drop_unused_variables() {
  std::map<Token, int> mentions;
  for (const Field& variable : workgroup_variables) mentions[variable.name] = 0;
  for (const Token token : tokens) {
    if (const auto found = mentions.find(token); found != mentions.end()) ++found->second;
  }
  std::erase_if(workgroup_variables, [&](const Field& field) { return mentions[field.name] < 2; });
}

void Outline::read_declaration(Tokens declaration) {
  const Tokens bare = skip_attributes(declaration);
  if (bare.size() < 3) return;
  const Token keyword = bare[0];
  const Tokens value = before(after(bare, "="), ";");

  if (keyword == "enable" || keyword == "requires") {
    directives.push_back(bare);
  } else if (keyword == "const" || keyword == "override") {
    constants[bare[1]] = value;
  } else if (keyword == "alias") {
    aliases_[bare[1]] = value;
  } else if (keyword == "struct") {
    structs_[bare[1]] = read_fields(enclosed(bare.subspan(2)));
  } else if (keyword == "var" && bare[2] == "workgroup") {
    for (const Field& field : read_fields(before(after(bare, ">"), ";"))) {
      workgroup_variables.push_back(field);
    }
  } else if (keyword == "fn" && bare[1] == "main") {
    read_entry_point(declaration, bare.subspan(2));
  }
}

void Outline::read_entry_point(Tokens declaration, Tokens signature) {
  const std::size_t body = before(signature, "{").size();
  if (signature[0] != "(" || body == signature.size()) return;
  workgroup_size = split_list(attribute_arguments(declaration, "workgroup_size"));
  parameters = read_fields(enclosed(signature));
  parameter_list_bracket = signature[0];
  body_bracket = signature[body];
}

Tokens Outline::resolve(Tokens type) const {
  // Counted, so that a cycle of aliases ends.
  for (std::size_t step = 0; step < aliases_.size() && type.size() == 1; ++step) {
    const auto alias = aliases_.find(type[0]);
    if (alias == aliases_.end()) break;
    type = alias->second;
  }
  return type;
}

const std::vector<Field>* Outline::members(Tokens type) const {
  const auto found = type.size() == 1 ? structs_.find(type[0]) : structs_.end();
  return found != structs_.end() ? &found->second : nullptr;
}

std::vector<Tokens> type_arguments(Tokens type) {
  if (type.size() < 4 || type[1] != "<") return {};
  return split_list(type.subspan(2, type.size() - 3));
}

}  // namespace wgk::wgsl
