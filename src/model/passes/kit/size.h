#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace wgk::model::passes {

/// Stands for a size that only a run knows. It is never negative.
using Symbol = std::size_t;

/// A whole number as far as it is known at load: a polynomial in symbols, or nothing at all.
/// Arithmetic that overflows, or that would grow long, gives the latter.
class Size {
 public:
  /// The coefficient, never 0, of each sorted product of symbols.
  using Terms = std::map<std::vector<Symbol>, std::int64_t>;

  Size() = default;
  Size(std::int64_t constant) : offset_(constant) {}
  [[nodiscard]] static Size of_symbol(Symbol symbol);

  [[nodiscard]] bool is_known() const { return offset_.has_value(); }
  /// Of a known size. Its constant is the term without symbols.
  [[nodiscard]] Terms terms() const;
  [[nodiscard]] std::optional<std::int64_t> constant() const {
    return symbolic_ ? std::nullopt : offset_;
  }
  [[nodiscard]] std::optional<Symbol> symbol() const;
  [[nodiscard]] bool is_never_negative() const;
  /// The same text for equal sizes.
  [[nodiscard]] std::string key() const;

  /// Whether the two are equal in every run. Like NaN, an unknown size equals nothing.
  [[nodiscard]] bool operator==(const Size& other) const;
  [[nodiscard]] Size operator+(const Size& other) const;
  [[nodiscard]] Size operator-(const Size& other) const { return *this + other * -1; }
  [[nodiscard]] Size operator*(const Size& other) const;
  /// Unknown unless `divisor` is one term that divides each of these.
  [[nodiscard]] Size divided_exactly_by(const Size& divisor) const;

 private:
  [[nodiscard]] static Size of_terms(Terms terms);

  // Most sizes are constants or copies, and neither allocates.
  std::optional<std::int64_t> offset_;
  std::shared_ptr<const Terms> symbolic_;  ///< The other terms, if there are any.
};

using Sizes = std::vector<Size>;
using Integers = std::vector<std::int64_t>;

[[nodiscard]] Size product_of(const Sizes& sizes);
/// Unset unless each is a constant.
[[nodiscard]] std::optional<Integers> constants_of(const Sizes& sizes);

/// The symbols of one model. Each axis of an input has its own, whatever the file calls it, since
/// exporters give one name to sizes that differ.
class Symbols {
 public:
  [[nodiscard]] Size fresh(const std::string& declared_name = "");
  /// The same symbol whenever `formula` has the same operands.
  [[nodiscard]] Size derived(std::string formula, const Sizes& operands);
  [[nodiscard]] Size broadcast(const Size& a, const Size& b);
  /// The sizes that `size` is the broadcast of, or else itself.
  [[nodiscard]] Sizes members(const Size& size) const;

  /// Whether the two are equal unless a run broadcasts one of them or belies the declared names.
  /// A pass may rely on it where the operator that it emits checks those sizes, and where a model
  /// reshapes an axis of the one to the other.
  [[nodiscard]] bool agree(const Size& a, const Size& b) const;
  [[nodiscard]] bool agree(const std::optional<Sizes>& a, const std::optional<Sizes>& b) const;

 private:
  struct Entry {
    Size nominal;  ///< What it is if the names hold and nothing is broadcast.
    Sizes members;
  };

  [[nodiscard]] Size nominal(const Size& size) const;

  std::vector<Entry> entries_;
  std::map<std::string, Size> by_declared_name_;
  std::map<std::string, Size> by_formula_;
};

}  // namespace wgk::model::passes
