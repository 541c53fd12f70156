#include "model/passes/kit/size.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

namespace wgk::model::passes {
namespace {

constexpr std::size_t max_terms = 8;
constexpr std::size_t max_degree = 8;
constexpr std::size_t max_broadcast_members = 16;
/// As many numbers as a product has terms can be added without overflow, if they are below this.
constexpr double max_coefficient = 0x1p55;

bool is_moderate(std::int64_t a, std::int64_t factor = 1) {
  return std::abs(static_cast<double>(a) * static_cast<double>(factor)) < max_coefficient;
}

}  // namespace

Size Size::of_symbol(Symbol symbol) {
  return of_terms({{{symbol}, 1}});
}

Size Size::of_terms(Terms terms) {
  const auto constant = terms.extract(std::vector<Symbol>());
  Size size = constant ? constant.mapped() : 0;
  std::erase_if(terms, [](const auto& term) { return term.second == 0; });
  const auto is_small = [](const auto& term) {
    return term.first.size() <= max_degree && is_moderate(term.second);
  };
  if (terms.size() > max_terms || !std::ranges::all_of(terms, is_small)) return {};
  if (!terms.empty()) size.symbolic_ = std::make_shared<const Terms>(std::move(terms));
  return size;
}

Size::Terms Size::terms() const {
  Terms all = symbolic_ ? *symbolic_ : Terms();
  if (offset_ != 0) all[{}] = offset_.value();
  return all;
}

std::optional<Symbol> Size::symbol() const {
  if (offset_ != 0 || !symbolic_ || symbolic_->size() != 1) return std::nullopt;
  const auto& [symbols, coefficient] = *symbolic_->begin();
  return symbols.size() == 1 && coefficient == 1 ? std::optional(symbols[0]) : std::nullopt;
}

bool Size::is_never_negative() const {
  const auto is_positive = [](const auto& term) { return term.second > 0; };
  return offset_ >= 0 && (!symbolic_ || std::ranges::all_of(*symbolic_, is_positive));
}

std::string Size::key() const {
  if (!offset_) return "?";
  std::string text = "(" + std::to_string(*offset_);
  if (!symbolic_) return text + ")";
  for (const auto& [symbols, coefficient] : *symbolic_) {
    text += "+" + std::to_string(coefficient);
    for (const Symbol symbol : symbols) text += "s" + std::to_string(symbol);
  }
  return text + ")";
}

bool Size::operator==(const Size& other) const {
  if (!offset_ || offset_ != other.offset_) return false;
  return symbolic_ == other.symbolic_ ||
         (symbolic_ && other.symbolic_ && *symbolic_ == *other.symbolic_);
}

Size Size::operator+(const Size& other) const {
  if (!offset_ || !other.offset_ || !is_moderate(*offset_) || !is_moderate(*other.offset_))
    return {};
  Size sum = symbolic_ ? *this : other;
  if (symbolic_ && other.symbolic_) {
    Terms terms = *symbolic_;
    for (const auto& [symbols, coefficient] : *other.symbolic_) terms[symbols] += coefficient;
    sum = of_terms(std::move(terms));
  }
  if (sum.offset_) sum.offset_ = *offset_ + *other.offset_;
  return sum;
}

Size Size::operator*(const Size& other) const {
  if (!offset_ || !other.offset_ || !is_moderate(*offset_, *other.offset_)) return {};
  if (!symbolic_ && !other.symbolic_) return *offset_ * *other.offset_;
  if (*this == 1 || other == 1) return symbolic_ ? *this : other;
  Terms product;
  const Terms other_terms = other.terms();
  for (const auto& [symbols, a] : terms()) {
    for (const auto& [other_symbols, b] : other_terms) {
      if (!is_moderate(a, b)) return {};
      std::vector<Symbol> both;
      std::ranges::merge(symbols, other_symbols, std::back_inserter(both));
      product[both] += a * b;
    }
  }
  return of_terms(std::move(product));
}

Size Size::divided_exactly_by(const Size& divisor) const {
  if (!offset_ || !divisor.is_never_negative()) return {};
  const Terms divisors = divisor.terms();
  if (divisors.size() != 1) return {};
  const auto& [factors, factor] = *divisors.begin();
  Terms quotient;
  for (const auto& [symbols, coefficient] : terms()) {
    if (coefficient % factor != 0 || !std::ranges::includes(symbols, factors)) return {};
    std::vector<Symbol> rest;
    std::ranges::set_difference(symbols, factors, std::back_inserter(rest));
    quotient[rest] = coefficient / factor;
  }
  return of_terms(std::move(quotient));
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
  if (!size.is_known() || size.constant()) return size;
  if (const auto symbol = size.symbol()) return entries_[*symbol].nominal;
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
