// The input is a package as one JSON object: each file's name, and its JSON or its text.
// The package is loaded, and the cases of its test.json are planned.

#include <algorithm>
#include <array>
#include <random>
#include <string>

#include "cases/case_file.h"
#include "fuzzer.h"
#include "lang/json.h"
#include "plan/planner.h"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

namespace wgk::fuzz {
namespace {

using lang::List;
using lang::Object;
using lang::Value;

void check_bindings(const plan::Plan& plan) {
  for (const plan::Pass& pass : plan.passes) {
    for (const plan::Binding& binding : pass.bindings) {
      if (binding.access == plan::Binding::Access::uniform) continue;
      require(binding.offset_bytes + binding.size_bytes <= plan.slots.at(binding.slot).size_bytes,
              "a binding lies within its buffer");
    }
  }
}

void plan_cases(const package::Package& package, const Value& cases) {
  static const std::array devices{plan::simulated_device("full"),
                                  plan::simulated_device("webgpu-default")};
  const cases::CaseFile file = cases::parse_case_file(cases, "test.json", cases::FileKind::test);
  for (const cases::Case& item : file.cases) {
    const plan::Request request = cases::to_request(item, package);
    succeeds([&] { return plan::judge_variants(package, request, devices[0]); });
    // Published manifests come without their templates.
    succeeds(
        [&] { check_bindings(plan::make_plan_without_shaders(package, request, devices[0])); });
    succeeds([&] { check_bindings(plan::make_plan(package, request, devices[1])); });
  }
}

void load_and_plan(const Value& input) {
  package::Files files;
  for (const auto& [name, content] : input.as_object()) {
    files[name] = content.is_string() ? content.as_string() : lang::to_json(content);
  }
  plan_cases(*package::open_source(package::memory_source("input", files)), input["test.json"]);
}

/// Changes one part of a document, which stays JSON, so that most inputs get past the parser.
class Mutator {
 public:
  Mutator(Value document, unsigned seed) : document_(std::move(document)), random_(seed) {}

  Value mutate() { return mutate_within(document_); }

 private:
  std::size_t below(std::size_t count) { return random_() % count; }

  /// A list's items have empty names.
  static std::vector<Object::Member> parts_of(const Value& value) {
    if (value.is_object()) return {value.as_object().begin(), value.as_object().end()};
    std::vector<Object::Member> parts;
    if (!value.is_list()) return parts;
    for (const Value& item : value.as_list()) parts.emplace_back("", item);
    return parts;
  }

  Object::Member any_part() {
    Object::Member part{"", document_};
    for (auto parts = parts_of(document_); !parts.empty(); parts = parts_of(part.second)) {
      part = parts[below(parts.size())];
      if (below(5) == 0) break;
    }
    return part;
  }

  Value mutate_within(const Value& value) {
    std::vector<Object::Member> parts = parts_of(value);
    if (parts.empty()) return replacement_for(value);
    const auto part = parts.begin() + static_cast<std::ptrdiff_t>(below(parts.size()));
    const std::size_t action = below(32);
    if (action == 0) {
      parts.erase(part);
    } else if (action == 1) {
      parts.insert(part, any_part());
    } else {
      part->second = action == 2 ? replacement_for(part->second) : mutate_within(part->second);
    }

    List items;
    Object members;
    for (const auto& [name, content] : parts) {
      value.is_list() ? items.push_back(content) : members.set(name, content);
    }
    return value.is_list() ? Value(items) : Value(members);
  }

  Value replacement_for(const Value& value) {
    constexpr std::array edges{0.,     -1.,    0.5,    3.,     257.,  65536.,
                               0x1p26, 0x1p32, 0x1p40, 0x1p53, -1e300};
    if (below(4) == 0) return any_part().second;
    if (!value.is_string() || below(8) == 0) return edges[below(edges.size())];
    std::string text = value.as_string();
    const std::size_t size = text.size();
    text.resize(size + 32);
    text.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(text.data()), size, text.size()));
    return text;
  }

  Value document_;
  std::minstd_rand random_;
};

}  // namespace
}  // namespace wgk::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace wgk;
  fuzz::succeeds([&] { fuzz::load_and_plan(lang::parse_json(fuzz::as_text(data, size))); });
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t max_size, unsigned seed) {
  using namespace wgk;
  std::string text;
  fuzz::succeeds([&] {
    text = lang::to_json(fuzz::Mutator(lang::parse_json(fuzz::as_text(data, size)), seed).mutate());
  });
  if (text.empty() || text.size() > max_size) return LLVMFuzzerMutate(data, size, max_size);
  std::ranges::copy(text, data);
  return text.size();
}
