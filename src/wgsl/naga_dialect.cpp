#include "wgsl/naga_dialect.h"

#include <algorithm>
#include <vector>

#include <fmt/ranges.h>

#include "wgsl/edits.h"
#include "wgsl/outline.h"
#include "wgsl/zeroing.h"

namespace wgk::wgsl {
namespace {

/// naga has subgroups whenever the device does, and rejects being asked for them.
void drop_subgroup_extensions(Tokens directive, Edits& edits) {
  const std::vector<Tokens> listed = split_list(before(directive.subspan(1), ";"));
  std::vector<Token> kept;
  for (const Tokens item : listed) {
    const Token name = item[0];
    if (name != "subgroups" && name != "subgroup_id" && name != "subgroup_uniformity") {
      kept.push_back(name);
    }
  }
  if (kept.size() == listed.size()) return;
  edits.replace(text_of(directive),
                kept.empty() ? "" : fmt::format("{} {};", directive[0], fmt::join(kept, ", ")));
}

bool takes_lane_argument(Token function) {
  return function.starts_with("subgroupShuffle") || function == "subgroupBroadcast" ||
         function == "quadBroadcast";
}

void wrap(Tokens expression, std::string_view opening, std::string_view closing, Edits& edits) {
  edits.insert_before(expression.front(), opening);
  edits.insert_after(expression.back(), closing);
}

bool begins_with_half_pair(const Outline& outline, Tokens tokens) {
  const Tokens type = outline.resolve(before(tokens, "("));
  if (type.size() == 1) return type[0] == "vec2h";
  return type.size() == 4 && type[0] == "vec2" &&
         text_of(outline.resolve(type.subspan(2, 1))) == "f16";
}

/// naga cannot bitcast between a word and two halves. Without types to go by, this sees only casts
/// that spell out `vec2<f16>`.
void bridge_bitcast(const Outline& outline, Tokens call, Edits& edits) {
  const Tokens target = enclosed(call.subspan(1));
  if (target.empty()) return;
  const Tokens head = call.first(target.size() + 3);
  const std::vector<Tokens> arguments = split_list(enclosed(call.subspan(head.size())));
  if (arguments.size() != 1) return;
  const Tokens operand = arguments[0];

  const bool to_halves = begins_with_half_pair(outline, target);
  const std::size_t type_length = before(operand, "(").size();
  const bool from_halves =
      begins_with_half_pair(outline, operand) &&
      type_length + enclosed(operand.subspan(type_length)).size() + 2 == operand.size();
  if (to_halves && !from_halves) {
    edits.replace(text_of(head), "vec2h");
    wrap(operand, "unpack2x16float(bitcast<u32>(", "))", edits);
  } else if (from_halves && !to_halves) {
    wrap(operand, "pack2x16float(vec2f(", "))", edits);
  }
}

}  // namespace

std::string to_naga_dialect(std::string_view source, bool zero_memory) {
  const Outline outline(source);
  Edits edits(source);
  for (const Tokens directive : outline.directives) drop_subgroup_extensions(directive, edits);

  for (Tokens rest = outline.tokens; rest.size() > 1; rest = rest.subspan(1)) {
    if (rest[0] == "bitcast" && rest[1] == "<") {
      bridge_bitcast(outline, rest, edits);
    } else if (takes_lane_argument(rest[0]) && rest[1] == "(") {
      // WGSL takes a signed lane too.
      const std::vector<Tokens> arguments = split_list(enclosed(rest.subspan(1)));
      if (arguments.size() == 2) wrap(arguments[1], "u32(", ")", edits);
    }
  }

  const Tokens elect = before(outline.tokens, "subgroupElect");
  if (elect.size() < outline.tokens.size() && !elect.empty() && elect.back() != "fn") {
    edits.append("fn subgroupElect() -> bool { return subgroupExclusiveAdd(1u) == 0u; }\n");
  }
  if (zero_memory) zero_workgroup_memory(outline, edits);
  return edits.apply();
}

}  // namespace wgk::wgsl
