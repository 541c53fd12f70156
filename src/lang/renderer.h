#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lang/evaluator.h"
#include "lang/output.h"
#include "lang/template_functions.h"

namespace wgk::lang {

/// Runs a template's statements, once.
class Renderer {
 public:
  Renderer(const Syntax& syntax, const Scope& scope);

  [[nodiscard]] Output render();

  [[nodiscard]] Evaluator& evaluator() { return evaluator_; }

 private:
  /// The `break` or `continue` that ended a statement early, or null.
  using Jump = const Node*;

  Jump run(const Node& statement, Output& output);
  Jump run_block(const Node& block, Output& output);
  Jump run_loop(const Node& loop, Output& output);
  Jump run_set(const Node& set);
  Jump run_filter_block(const Node& block, Output& output);
  void run_call_block(const Node& block, Output& output);
  void define_macro(const Node& macro);
  void refuse_stray(Jump jump);

  void print(const Node& expression, Output& output);
  void write(const Value& value, const Node& statement, Output& output);
  /// Renders `block` into `text`.
  Jump capture(const Node& block, Value& text);

  List loop_items(const Node& loop);
  void assign(const Node& target, const Value& value);
  Value call_macro(const Node& macro, const List& arguments, const Object& keywords);
  void bind_parameters(const Node& macro, const List& arguments, const Object& keywords);

  const Syntax& syntax_;
  TemplateFunctions functions_;
  Evaluator evaluator_;
  Variables& variables_;
  std::optional<std::uint32_t> loop_slot_;  ///< Empty if the template never mentions `loop`.
  /// Of the lines last captured, so that a macro's text is traced to its body, not to its call.
  std::vector<const char*> captured_origins_;
};

}  // namespace wgk::lang
