#pragma once

#include <string>

#include "lang/limits.h"
#include "lang/scope.h"
#include "lang/value.h"

namespace wgk::package {

/// Objects merge, lists are joined, and any other later value wins.
void merge_member(lang::Object& into, const std::string& key, const lang::Value& later);

/// Writes out the `$let`, `$for` and `${…}` of one document and the files that it includes.
class Expansion {
 public:
  Expansion() = default;
  Expansion(const Expansion&) = delete;
  Expansion& operator=(const Expansion&) = delete;
  ~Expansion() = default;

  /// Takes the object under `$let`.
  void define(const lang::Value& names);

  /// Merges a top-level member into `document`, as what it expands to.
  void add(lang::Object& document, const std::string& key, const lang::Value& value);

  /// Whether the document may now differ from its files.
  [[nodiscard]] bool was_used() const { return was_used_; }

 private:
  void add(lang::Object& into, const std::string& key, const lang::Value& value,
           const lang::Scope& scope);
  void append(lang::List& into, const lang::Value& item, const lang::Scope& scope);
  lang::Value expand(const lang::Value& value, const lang::Scope& scope);
  lang::Value substitute(const std::string& text, const lang::Scope& scope);
  lang::List repeat(const std::string& header, const lang::Value& body, const lang::Scope& scope);

  lang::Budget budget_;
  lang::Scope names_{&lang::helper_scope(), &budget_};
  bool was_used_ = false;  ///< Until then `${` is plain text, as in a published package.
};

}  // namespace wgk::package
