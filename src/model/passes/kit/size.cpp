#include "model/passes/kit/size.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <utility>

namespace wgk::model::passes {
namespace {

constexpr std::size_t max_terms = 8;
constexpr std::size_t max_degree = 8;
constexpr std::size_t max_broadcast_members = 16;
/// Two numbers below this can be added without overflow.
constexpr double max_coefficient = 0x1p61;

bool is_moderate(double coefficient) {
  return std::abs(coefficient) < max_coefficient;
}

}  // namespace

Size::Size(std::int64_t constant) : is_known_(true) {
  if (constant != 0) terms_[{}] = constant;
}

Size Size::of_symbol(Symbol symbol) {
  Size size(0);
  size.terms_[{symbol}] = 1;
  return size;
}

std::optional<std::int64_t> Size::constant() const {
  if (!is_known_ || terms_.size() > 1) return std::nullopt;
  if (terms_.empty()) return 0;
  const auto& [symbols, coefficient] = *terms_.begin();
  return symbols.empty() ? std::optional(coefficient) : std::nullopt;
}

std::optional<Symbol> Size::symbol() const {
  if (!is_known_ || terms_.size() != 1) return std::nullopt;
  const auto& [symbols, coefficient] = *terms_.begin();
  return symbols.size() == 1 && coefficient == 1 ? std::optional(symbols[0]) : std::nullopt;
}

bool Size::is_never_negative() const {
  return is_known_ && std::ranges::all_of(terms_, [](const auto& term) { return term.second > 0; });
}

std::string Size::key() const {
  if (!is_known_) return "?";
  std::string text = "(";
  for (const auto& [symbols, coefficient] : terms_) {
    text += "+" + std::to_string(coefficient);
    for (const Symbol symbol : symbols) text += "s" + std::to_string(symbol);
  }
  return text + ")";
}

bool Size::operator==(const Size& other) const {
  return is_known_ && other.is_known_ && terms_ == other.terms_;
}

void Size::add_term(const std::vector<Symbol>& symbols, std::int64_t coefficient) {
  std::int64_t& sum = terms_[symbols];
  if (!is_moderate(static_cast<double>(sum) + static_cast<double>(coefficient))) {
    is_known_ = false;
    return;
  }
  sum += coefficient;
  if (sum == 0) terms_.erase(symbols);
  if (terms_.size() > max_terms || symbols.size() > max_degree) is_known_ = false;
}

Size Size::operator+(const Size& other) const {
  if (!is_known_ || !other.is_known_) return {};
  Size sum = *this;
  for (const auto& [symbols, coefficient] : other.terms_) sum.add_term(symbols, coefficient);
  return sum;
}

Size Size::operator*(const Size& other) const {
  if (!is_known_ || !other.is_known_) return {};
  Size product(0);
  for (const auto& [symbols, a] : terms_) {
    for (const auto& [other_symbols, b] : other.terms_) {
      if (!is_moderate(static_cast<double>(a) * static_cast<double>(b))) return {};
      std::vector<Symbol> both;
      std::ranges::merge(symbols, other_symbols, std::back_inserter(both));
      product.add_term(both, a * b);
    }
  }
  return product;
}

Size Size::divided_exactly_by(const Size& divisor) const {
  if (!is_known_ || !divisor.is_never_negative() || divisor.terms_.size() != 1) return {};
  const auto& [factors, factor] = *divisor.terms_.begin();
  Size quotient(0);
  for (const auto& [symbols, coefficient] : terms_) {
    if (coefficient % factor != 0 || !std::ranges::includes(symbols, factors)) return {};
    std::vector<Symbol> rest;
    std::ranges::set_difference(symbols, factors, std::back_inserter(rest));
    quotient.add_term(rest, coefficient / factor);
  }
  return quotient;
}

Size product_of(const Sizes& sizes) {
  Size product = 1;
  for (const Size& size : sizes) product = product * size;
  return product;
}

std::optional<Integers> constants_of(const Sizes& sizes) {
  Integers constants;
  for (const Size& size : sizes) {
    const auto constant = size.constant();
    if (!constant) return std::nullopt;
    constants.push_back(*constant);
  }
  return constants;
}

Size Symbols::fresh(const std::string& declared_name) {
  Size size = Size::of_symbol(entries_.size());
  const Size& namesake =
      declared_name.empty() ? size : by_declared_name_.emplace(declared_name, size).first->second;
  entries_.push_back({namesake, {}});
  return size;
}

Size Symbols::derived(std::string formula, const Sizes& operands) {
  for (const Size& operand : operands) {
    if (!operand.is_known()) return {};
    formula += operand.key();
  }
  Size& size = by_formula_[formula];
  if (!size.is_known()) size = fresh();
  return size;
}

Size Symbols::broadcast(const Size& a, const Size& b) {
  if (a == b || b == 1) return a;
  if (a == 1 || b.constant()) return b;
  if (a.constant()) return a;

  std::map<std::string, Size> by_key;
  for (const Size* size : {&a, &b}) {
    for (const Size& member : members(*size)) by_key.emplace(member.key(), member);
  }
  if (by_key.size() > max_broadcast_members) return {};
  Sizes all;
  for (const auto& [key, member] : by_key) all.push_back(member);
  Size size = derived("broadcast", all);
  if (const auto symbol = size.symbol(); symbol && entries_[*symbol].members.empty()) {
    entries_[*symbol] = {nominal(a), std::move(all)};
  }
  return size;
}

Sizes Symbols::members(const Size& size) const {
  const auto symbol = size.symbol();
  return symbol && !entries_[*symbol].members.empty() ? entries_[*symbol].members : Sizes{size};
}

Size Symbols::nominal(const Size& size) const {
  if (!size.is_known()) return {};
  Size sum = 0;
  for (const auto& [symbols, coefficient] : size.terms()) {
    Size term = coefficient;
    for (const Symbol symbol : symbols) term = term * entries_[symbol].nominal;
    sum = sum + term;
  }
  return sum;
}

bool Symbols::agree(const Size& a, const Size& b) const {
  if (a == b) return true;
  for (const Size& one : members(a)) {
    for (const Size& other : members(b)) {
      if (nominal(one) == nominal(other)) return true;
    }
  }
  return false;
}

bool Symbols::agree(const std::optional<Sizes>& a, const std::optional<Sizes>& b) const {
  return a && b && std::ranges::equal(*a, *b, [&](const Size& one, const Size& other) {
           return agree(one, other);
         });
}

}  // namespace wgk::model::passes
