#include <algorithm>
#include <set>
#include <span>
#include <tuple>

#include "lang/syntax.h"

namespace wgk::lang {
namespace {

using Kind = Node::Kind;

class NameFinder {
 public:
  explicit NameFinder(const Syntax& syntax) : is_set_(syntax.slot_names.size()) {
    note_what_is_set(syntax.root);
    note_uses(syntax.root);
  }

  std::vector<NameUse> take_uses() { return std::move(uses_); }

 private:
  void note_what_is_set(const Node& node) {
    if (node.kind == Kind::set || node.kind == Kind::for_block) {
      const Node& target = node.children.front();
      for (const Node& name :
           target.kind == Kind::tuple ? target.children : std::span(&target, 1)) {
        if (name.kind == Kind::name) is_set_[name.slot] = true;
      }
    } else if (node.kind == Kind::macro) {
      is_set_[node.slot] = true;
      for (const Node& child : node.children) {
        if (child.kind != Kind::block) is_set_[child.slot] = true;
      }
    }
    for (const Node& child : node.children) note_what_is_set(child);
  }

  void note_uses(const Node& node) {
    std::span<const Node> children = node.children;
    if (node.kind == Kind::name) note_use(node, {});
    if (node.kind == Kind::chain && children.front().kind == Kind::name) {
      children = children.subspan(1);
      note_use(node.children.front(), children);
    }
    for (const Node& child : children) note_uses(child);
  }

  void note_use(const Node& name, std::span<const Node> steps) {
    if (is_set_[name.slot]) return;
    const auto after_path =
        std::ranges::find_if(steps, [](const Node& step) { return step.kind != Kind::member; });
    const bool only_tested = after_path != steps.end() && after_path->kind == Kind::test &&
                             (after_path->text == "defined" || after_path->text == "undefined");
    const bool is_method = steps.size() > 1 && steps[1].kind == Kind::call;
    std::string_view member;
    if (after_path != steps.begin() && !is_method && steps[0].children[0].value.is_string()) {
      member = steps[0].children[0].value.as_string();
    }
    if (seen_.emplace(name.slot, member, only_tested).second) {
      uses_.push_back({std::string(name.text), std::string(member), only_tested, name.text.data()});
    }
  }

  std::vector<bool> is_set_;  ///< By slot.
  std::set<std::tuple<std::uint32_t, std::string_view, bool>> seen_;
  std::vector<NameUse> uses_;
};

}  // namespace

std::vector<NameUse> free_names(const Syntax& syntax) {
  return NameFinder(syntax).take_uses();
}

}  // namespace wgk::lang
