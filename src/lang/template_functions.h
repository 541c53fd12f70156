#pragma once

#include <string_view>

#include "lang/value.h"

namespace wgk::lang {

/// The functions that one rendering has beside those of its scope.
class TemplateFunctions {
 public:
  static constexpr std::string_view names[] = {"range", "namespace", "raise_exception"};

  TemplateFunctions() = default;
  TemplateFunctions(const TemplateFunctions&) = delete;
  TemplateFunctions& operator=(const TemplateFunctions&) = delete;
  /// Empties every namespace, since they can hold each other in cycles and long chains.
  ~TemplateFunctions();

  /// `name` is one of `names`. The function must not outlive this.
  [[nodiscard]] Value get(std::string_view name);

 private:
  List namespaces_;
};

}  // namespace wgk::lang
