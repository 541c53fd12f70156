#include "plan/enable_lines.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "wgsl/tokens.h"

namespace wgk::plan {
namespace {

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

template <std::size_t size>
bool is_among(std::string_view word, const std::array<std::string_view, size>& words) {
  return std::ranges::find(words, word) != words.end();
}

/// `f16`, a literal such as `1.0h`, or an alias such as `vec4h`.
bool is_f16_token(std::string_view token) {
  if (!token.ends_with('h')) return token == "f16";
  const bool is_alias = (token.size() == 5 && token.starts_with("vec")) ||
                        (token.size() == 7 && token.starts_with("mat") && token[4] == 'x');
  return is_digit(token[0]) || (is_alias && is_digit(token[3]));
}

bool is_subgroup_function(std::string_view name) {
  constexpr std::array<std::string_view, 21> subgroup{"Add",          "ExclusiveAdd",
                                                      "InclusiveAdd", "Mul",
                                                      "ExclusiveMul", "InclusiveMul",
                                                      "All",          "Any",
                                                      "And",          "Or",
                                                      "Xor",          "Ballot",
                                                      "Broadcast",    "BroadcastFirst",
                                                      "Elect",        "Max",
                                                      "Min",          "Shuffle",
                                                      "ShuffleUp",    "ShuffleDown",
                                                      "ShuffleXor"};
  constexpr std::array<std::string_view, 4> quad{"quadBroadcast", "quadSwapDiagonal", "quadSwapX",
                                                 "quadSwapY"};
  constexpr std::string_view prefix = "subgroup";
  return name.starts_with(prefix) ? is_among(name.substr(prefix.size()), subgroup)
                                  : is_among(name, quad);
}

bool is_subgroup_value(std::string_view name) {
  constexpr std::array<std::string_view, 4> values{"subgroup_size", "subgroup_invocation_id",
                                                   "subgroup_id", "num_subgroups"};
  return is_among(name, values);
}

struct Extensions {
  std::set<std::string_view> used;
  std::set<std::string_view> enabled;
};

Extensions find_extensions(std::string_view source) {
  Extensions found;
  std::string_view last;
  std::string_view before_last;
  bool in_directive = false;
  for (const wgsl::Token token : wgsl::tokenize(source)) {
    if (token == "enable" || token == ";") {
      in_directive = token == "enable";
    } else if (in_directive) {
      found.enabled.insert(token);
    } else if (is_f16_token(token) ||
               (token == "h" && last == "." && !before_last.empty() && is_digit(before_last[0]))) {
      found.used.insert("f16");
    } else if ((token == "(" && is_subgroup_function(last)) ||
               (last == "(" && before_last == "builtin" && is_subgroup_value(token))) {
      found.used.insert("subgroups");
    } else if (last == "@" && token == "subgroup_size") {
      found.used.insert("subgroup_size_control");
    }
    before_last = std::exchange(last, token);
  }
  return found;
}

}  // namespace

std::vector<std::string> add_enable_lines(Shader& shader) {
  struct Extension {
    std::string_view name;
    std::string_view feature;
  };
  constexpr std::array<Extension, 3> extensions{
      {{"f16", "shader-f16"},
       {"subgroups", "subgroups"},
       {"subgroup_size_control", "subgroup-size-control"}}};

  const Extensions found = find_extensions(shader.wgsl);
  std::string lines;
  std::vector<std::string> features;
  for (const Extension& extension : extensions) {
    if (!found.used.contains(extension.name)) continue;
    features.emplace_back(extension.feature);
    if (found.enabled.contains(extension.name)) continue;
    lines += fmt::format("enable {};\n", extension.name);
    shader.origins.insert(shader.origins.begin(), {shader.file, 0});
  }
  shader.wgsl.insert(0, lines);
  return features;
}

}  // namespace wgk::plan
