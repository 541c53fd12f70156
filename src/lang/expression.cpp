#include "lang/expression.h"

#include <utility>

#include "core/fail.h"
#include "core/shape.h"
#include "lang/evaluator.h"
#include "lang/text.h"

namespace wgk::lang {

struct Expression::Parsed {
  std::string source;
  Syntax syntax;
  std::vector<NameUse> names;
  std::vector<std::uint32_t> required_slots;  ///< Of the names that are more than tested.
};

Expression::Expression(std::string source) {
  if (source.size() > max_source_bytes) {
    fail("the expression is larger than the limit of {}", format_bytes(max_source_bytes));
  }
  auto parsed = std::make_shared<Parsed>();
  parsed->source = std::move(source);
  const char* const start = parsed->source.data();
  const char* position = start;
  try {
    parsed->syntax = parse_expression(parsed->source, position);
  } catch (const Error& error) {
    fail("column {}: {}", count_characters({start, position}) + 1, error.what());
  }
  parsed->names = free_names(parsed->syntax);
  for (const NameUse& use : parsed->names) {
    if (!use.only_tested) parsed->required_slots.push_back(parsed->syntax.slots.at(use.name));
  }
  parsed_ = std::move(parsed);
}

Value Expression::evaluate(const Scope& scope) const {
  Evaluator evaluator(parsed_->syntax, scope);
  evaluator.budget().spend_steps(static_cast<double>(parsed_->required_slots.size()));
  for (const std::uint32_t slot : parsed_->required_slots) {
    const std::string_view name = parsed_->syntax.slot_names[slot];
    if (evaluator.variables().get(slot).is_undefined() && scope.find(name) == nullptr) {
      evaluator.fail_on_unknown("", name, scope.names());
    }
  }
  const Value result = evaluator.evaluate(parsed_->syntax.root);
  evaluator.budget().spend_on_reading(result.size_bytes());
  return retagged(result);
}

const std::string& Expression::source() const {
  return parsed_->source;
}

const std::vector<NameUse>& Expression::names() const {
  return parsed_->names;
}

}  // namespace wgk::lang
