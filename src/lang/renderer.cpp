#include "lang/renderer.h"

#include <algorithm>
#include <utility>

#include "core/fail.h"
#include "core/suggest.h"
#include "lang/convert.h"

namespace wgk::lang {
namespace {

using Kind = Node::Kind;

/// What a loop's pass or a macro's call costs beside its statements.
constexpr double steps_per_frame = 8;

Value loop_facts(const List& items, std::size_t index) {
  const std::size_t remaining = items.size() - index - 1;
  return Object{{"index", index + 1},
                {"index0", index},
                {"revindex", remaining + 1},
                {"revindex0", remaining},
                {"first", index == 0},
                {"last", remaining == 0},
                {"length", items.size()},
                {"previtem", index > 0 ? items[index - 1] : Value()},
                {"nextitem", remaining > 0 ? items[index + 1] : Value()}};
}

[[noreturn]] void fail_on_keyword(const Node& macro, const std::string& keyword) {
  std::vector<std::string> known;
  for (const Node& parameter : macro.children) {
    if (parameter.kind == Kind::keyword) known.emplace_back(parameter.text);
  }
  if (std::ranges::find(known, keyword) != known.end()) {
    fail("the argument {} is given twice", describe(keyword));
  }
  fail("{} has no parameter {}{}", describe(macro.text), describe(keyword),
       did_you_mean(keyword, known));
}

}  // namespace

Renderer::Renderer(const Syntax& syntax, const Scope& scope)
    : syntax_(syntax), evaluator_(syntax, scope), variables_(evaluator_.variables()) {
  for (const std::string_view name : TemplateFunctions::names) {
    const auto slot = syntax.slots.find(name);
    if (slot != syntax.slots.end() && variables_.get(slot->second).is_undefined()) {
      variables_.set(slot->second, functions_.get(name));
    }
  }
  if (const auto slot = syntax.slots.find("loop"); slot != syntax.slots.end()) {
    loop_slot_ = slot->second;
  }
}

Output Renderer::render() {
  Output output(syntax_.root.text.data(), evaluator_.budget());
  refuse_stray(run_block(syntax_.root, output));
  return output;
}

void Renderer::refuse_stray(Jump jump) {
  if (jump == nullptr) return;
  evaluator_.move_to(*jump);
  fail("this {} is not in a loop", jump->text);
}

Renderer::Jump Renderer::run_block(const Node& block, Output& output) {
  const Nesting nesting = evaluator_.enter();
  for (const Node& statement : block.children) {
    evaluator_.move_to(statement);
    evaluator_.budget().spend_steps(1);
    if (const Jump jump = run(statement, output)) return jump;
  }
  return nullptr;
}

Renderer::Jump Renderer::run(const Node& statement, Output& output) {
  switch (statement.kind) {
    case Kind::if_block: {
      const Node* chosen = evaluator_.choose(statement);
      return chosen != nullptr ? run_block(*chosen, output) : nullptr;
    }
    case Kind::for_block:
      return run_loop(statement, output);
    case Kind::set:
      return run_set(statement);
    case Kind::filter_block:
      return run_filter_block(statement, output);
    case Kind::break_loop:
    case Kind::continue_loop:
      return &statement;
    case Kind::text:
      output.copy(statement.text);
      break;
    case Kind::macro:
      define_macro(statement);
      break;
    case Kind::call_block:
      run_call_block(statement, output);
      break;
    default:
      print(statement, output);
  }
  return nullptr;
}

void Renderer::print(const Node& expression, Output& output) {
  captured_origins_.clear();
  write(evaluator_.evaluate(expression), expression, output);
}

void Renderer::write(const Value& value, const Node& statement, Output& output) {
  evaluator_.move_to(statement);
  if (!value.is_string()) evaluator_.budget().spend_on_reading(value.size_bytes());
  const std::string text = to_printed_text(value);
  // `indent` keeps the lines and `trim` drops the last, empty one. So as many lines as were just
  // captured, or one fewer, are taken for those lines.
  const auto lost_lines = std::ssize(captured_origins_) - (std::ranges::count(text, '\n') + 1);
  if (lost_lines != 0 && lost_lines != 1) {
    captured_origins_.assign(1, statement.text.data());
  }
  output.write(text, captured_origins_);
}

Renderer::Jump Renderer::capture(const Node& block, Value& text) {
  evaluator_.budget().spend_steps(steps_per_frame);
  Output output(block.text.data(), evaluator_.budget());
  const Jump jump = run_block(block, output);
  text = output.take_text();
  captured_origins_ = output.take_origins();
  return jump;
}

Renderer::Jump Renderer::run_filter_block(const Node& block, Output& output) {
  Value text;
  if (const Jump jump = capture(block.children[1], text)) return jump;
  write(evaluator_.evaluate_filter(block.children[0], text), block, output);
  return nullptr;
}

Renderer::Jump Renderer::run_set(const Node& set) {
  const Node& source = set.children[1];
  Value value;
  if (source.kind != Kind::block) {
    value = evaluator_.evaluate(source);
  } else if (const Jump jump = capture(source, value)) {
    return jump;
  }
  assign(set.children[0], value);
  return nullptr;
}

void Renderer::assign(const Node& target, const Value& value) {
  const std::span<const Node> parts = target.children;
  if (target.kind == Kind::name) {
    variables_.set(target.slot, value);
  } else if (target.kind == Kind::tuple) {
    evaluator_.move_to(target);
    if (!value.is_list() || value.as_list().size() != parts.size()) {
      fail("expected a list of {} items to unpack, found {}", parts.size(), describe(value));
    }
    for (std::size_t i = 0; i < parts.size(); ++i)
      variables_.set(parts[i].slot, value.as_list()[i]);
  } else {
    const Value owner = evaluator_.evaluate_chain(parts.first(parts.size() - 1));
    if (owner.is_undefined()) evaluator_.require_known(target);
    evaluator_.move_to(target);
    const Value& key = parts.back().children[0].value;
    evaluator_.budget().spend_on_making(key.size_bytes() + value.size_bytes());
    owner.as_namespace().set(key.as_string(), value);
  }
}

List Renderer::loop_items(const Node& loop) {
  const Node& target = loop.children[0];
  Value all = evaluator_.evaluate(loop.children[1]);
  if (all.is_undefined()) evaluator_.require_known(loop.children[1]);
  evaluator_.move_to(loop.children[1]);
  if (all.is_object()) {
    evaluator_.budget().spend_on_making(all.size_bytes());
    all = Value::list_of(all.as_object().keys());
  }
  if (!all.is_list()) fail("cannot loop over {}", describe(all));

  List items;
  variables_.open_frame();
  for (const Value& item : all.as_list()) {
    if (target.kind == Kind::tuple && item.is_tuple()) {
      fail("a loop cannot unpack a tuple\n  write it as a list: [a, b]");
    }
    assign(target, item);
    if (is_truthy(evaluator_.evaluate(loop.children[2]))) items.push_back(item);
  }
  variables_.close_frame();
  evaluator_.budget().spend_on_making(static_cast<double>(items.size() * sizeof(Value)));
  return items;
}

Renderer::Jump Renderer::run_loop(const Node& loop, Output& output) {
  const List items = loop_items(loop);
  bool any_pass_finished = false;
  variables_.open_frame();
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (loop_slot_) {
      evaluator_.budget().spend_steps(steps_per_frame);
      variables_.set(*loop_slot_, loop_facts(items, index));
    }
    assign(loop.children[0], items[index]);
    const Output::Mark start = output.mark();
    const Jump jump = run_block(loop.children[3], output);
    any_pass_finished |= jump == nullptr;
    if (jump != nullptr) output.rewind(start);
    if (jump != nullptr && jump->kind == Kind::break_loop) break;
  }
  const Jump jump = any_pass_finished ? nullptr : run_block(loop.children[4], output);
  variables_.close_frame();
  return jump;
}

void Renderer::define_macro(const Node& macro) {
  variables_.set(macro.slot,
                 Function{[this, &macro](const List& arguments, const Object& keywords) {
                   return call_macro(macro, arguments, keywords);
                 }});
}

void Renderer::run_call_block(const Node& block, Output& output) {
  const Node& caller = block.children[0];
  const Node& call = block.children[1];
  // The arguments still see the `caller` of the macro that this block is in.
  const Value callee = evaluator_.evaluate(call.children[0]);
  if (callee.is_undefined()) evaluator_.require_known(call.children[0]);
  const Arguments arguments = evaluator_.evaluate_arguments(call.children[1]);

  const Variables::FrameId frame = variables_.open_frame();
  variables_.set(
      caller.slot, Function{[this, &caller, frame](const List& positional, const Object& keywords) {
        return variables_.outside(frame, [&] { return call_macro(caller, positional, keywords); });
      }});
  captured_origins_.clear();
  write(evaluator_.call(call.children[0], callee, arguments), block, output);
  variables_.close_frame();
}

Value Renderer::call_macro(const Node& macro, const List& arguments, const Object& keywords) {
  const Nesting nesting = evaluator_.enter();
  variables_.open_frame();
  bind_parameters(macro, arguments, keywords);
  Value text;
  refuse_stray(capture(macro.children.back(), text));
  variables_.close_frame();
  return text;
}

void Renderer::bind_parameters(const Node& macro, const List& arguments, const Object& keywords) {
  std::size_t used_arguments = 0;
  Object used_keywords;
  std::vector<const Node*> defaulted;
  const Node* keyword_collector = nullptr;
  for (const Node& parameter : std::span(macro.children).first(macro.children.size() - 1)) {
    const Value* named = keywords.find(parameter.text);
    Value value;
    if (parameter.kind == Kind::spread_keywords) {
      keyword_collector = &parameter;
    } else if (parameter.kind == Kind::spread) {
      value = Value::list_of(
          std::span(arguments).subspan(std::exchange(used_arguments, arguments.size())));
    } else if (used_arguments < arguments.size()) {
      value = arguments[used_arguments++];
    } else if (named != nullptr) {
      value = *named;
      used_keywords.set(std::string(parameter.text), {});
    } else if (!parameter.children.empty()) {
      defaulted.push_back(&parameter);
    }
    variables_.set(parameter.slot, std::move(value));
  }
  if (used_arguments < arguments.size()) {
    fail("{} takes {} arguments, not {}", describe(macro.text), used_arguments, arguments.size());
  }

  Object other_keywords;
  for (const auto& [name, value] : keywords) {
    if (used_keywords.contains(name)) continue;
    if (keyword_collector == nullptr) fail_on_keyword(macro, name);
    other_keywords.set(name, value);
  }
  if (keyword_collector != nullptr)
    variables_.set(keyword_collector->slot, std::move(other_keywords));
  // Defaults come last, and see every parameter.
  for (const Node* parameter : defaulted) {
    variables_.set(parameter->slot, evaluator_.evaluate(parameter->children[0]));
  }
}

}  // namespace wgk::lang
