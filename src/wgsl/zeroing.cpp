#include "wgsl/zeroing.h"

#include <string>

#include <fmt/format.h>

#include "core/fail.h"

namespace wgk::wgsl {
namespace {

/// Writes the statements that zero a variable, member by member: a type that holds an atomic or is
/// sized by an override has no zero value to assign.
class Zeroer {
 public:
  explicit Zeroer(const Outline& outline) : outline_(outline) {}

  /// All invocations share the outermost array; `shared` says that they run this together.
  void zero(const std::string& place, Tokens type, bool shared, int depth = 0) {
    type = outline_.resolve(type);
    if (type.empty()) return;
    if (depth > 32 || text_.size() > (1 << 20)) {
      fail(Error::Kind::shader, "the type of a workgroup variable is cyclic or too complex");
    }

    const std::vector<Tokens> arguments = type_arguments(type);
    if (const auto* members = outline_.members(type)) {
      for (const Field& member : *members) {
        zero(fmt::format("{}.{}", place, member.name), member.type, shared, depth + 1);
      }
    } else if (type[0] == "array" && arguments.size() == 2) {
      const std::string index = fmt::format("wgk_i{}", depth);
      text_ += fmt::format("for (var {0} = {1}; {0} < u32({2}); {0} += {3}) {{\n", index,
                           shared ? "wgk_lane" : "0u", text_of(arguments[1]),
                           shared ? "wgk_lanes" : "1u");
      zero(fmt::format("{}[{}]", place, index), arguments[0], false, depth + 1);
      text_ += "}\n";
    } else {
      const std::string store = type[0] == "atomic"
                                    ? fmt::format("atomicStore(&{}, 0);", place)
                                    : fmt::format("{} = {}();", place, text_of(type));
      text_ += shared ? fmt::format("if (wgk_lane == 0u) {{ {} }}\n", store) : store + "\n";
    }
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  const Outline& outline_;
  std::string text_;
};

/// How the entry point names its invocation's index. A built-in can be declared only once.
std::string declare_lane(const Outline& outline, Edits& edits) {
  constexpr Token wanted = "local_invocation_index";
  for (const Field& parameter : outline.parameters) {
    if (parameter.builtin == wanted) return std::string(parameter.name);
    const auto* members = outline.members(outline.resolve(parameter.type));
    if (members == nullptr) continue;
    for (const Field& member : *members) {
      if (member.builtin == wanted) return fmt::format("{}.{}", parameter.name, member.name);
    }
  }
  edits.insert_after(outline.parameter_list_bracket,
                     fmt::format("@builtin({}) wgk_lane: u32, ", wanted));
  return "wgk_lane";
}

}  // namespace

void zero_workgroup_memory(const Outline& outline, Edits& edits) {
  if (outline.workgroup_variables.empty() || outline.body_bracket.empty()) return;

  std::string lanes = "1u";
  for (const Tokens size : outline.workgroup_size)
    lanes += fmt::format(" * u32({})", text_of(size));
  Zeroer zeroer(outline);
  for (const Field& variable : outline.workgroup_variables) {
    zeroer.zero(std::string(variable.name), variable.type, true);
  }

  edits.insert_after(outline.body_bracket,
                     fmt::format(" wgk_zero_workgroup({});", declare_lane(outline, edits)));
  edits.append(fmt::format(
      "fn wgk_zero_workgroup(wgk_lane: u32) {{\nlet wgk_lanes = {};\n{}workgroupBarrier();\n}}\n",
      lanes, zeroer.text()));
}

}  // namespace wgk::wgsl
