#include <algorithm>
#include <cctype>
#include <map>
#include <string>

#include "core/dtype.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/parallel.h"
#include "core/shape.h"
#include "reference/call.h"
#include "reference/conversion.h"
#include "reference/families.h"

namespace wgk::reference {
namespace {

/// A label for each axis: a letter, or for an axis of an ellipsis, its place from the end.
using Term = std::vector<int>;

constexpr int first_letter = 'A';

struct Equation {
  std::vector<Term> terms;
  Term output;
  std::map<int, std::int64_t> sizes;
};

Term read_term(std::string_view text, std::int64_t ellipsis_rank) {
  Term term;
  bool has_ellipsis = false;
  while (!text.empty()) {
    if (text.starts_with("...") && !has_ellipsis) {
      has_ellipsis = true;
      for (auto place = static_cast<int>(ellipsis_rank); place > 0; --place) term.push_back(place);
      text.remove_prefix(3);
    } else {
      if (std::isalpha(static_cast<unsigned char>(text[0])) == 0) fail("{} is no label", text[0]);
      term.push_back(text[0]);
      text.remove_prefix(1);
    }
  }
  return term;
}

Equation read_equation(std::string text, const std::vector<const HostTensor*>& operands) {
  std::erase(text, ' ');
  const std::size_t arrow = text.find("->");
  std::string rest = text.substr(0, arrow) + ',';
  if (std::ranges::count(rest, ',') != std::ssize(operands)) fail("each input needs one term");

  Equation equation;
  std::map<int, int> uses;
  std::int64_t ellipsis_rank = 0;
  for (const HostTensor* operand : operands) {
    const std::string written = rest.substr(0, rest.find(','));
    rest.erase(0, written.size() + 1);
    const Shape& shape = operand->shape();
    const std::int64_t unnamed = std::ssize(shape) - std::ssize(read_term(written, 0));
    const Term& term = equation.terms.emplace_back(read_term(written, unnamed));
    if (term.size() != shape.size()) fail("{} does not fit {}", written, format_shape(shape));
    ellipsis_rank = std::max(ellipsis_rank, unnamed);
    for (std::size_t axis = 0; axis < term.size(); ++axis) {
      std::int64_t& size = equation.sizes.emplace(term[axis], 1).first->second;
      if (size == 1) size = shape[axis];
      if (shape[axis] != size && shape[axis] != 1) fail("a label of {} has two sizes", written);
      ++uses[term[axis]];
    }
  }

  const bool is_implicit = arrow == std::string::npos;
  equation.output = read_term(is_implicit ? "..." : text.substr(arrow + 2), ellipsis_rank);
  for (const auto& [label, count] : uses) {
    if (is_implicit && label >= first_letter && count == 1) equation.output.push_back(label);
  }
  for (const int label : equation.output) {
    if (!uses.contains(label) || std::ranges::count(equation.output, label) > 1)
      fail("the output of {} has an unknown or repeated label", text);
  }
  return equation;
}

/// For each setting of `labels`, in row-major order, how far it moves in a tensor.
Integers offsets_of_labels(const Equation& equation, const Term& labels, const Term& term,
                           const Shape& shape) {
  Integers offsets{0};
  for (const int label : labels) {
    std::int64_t stride = 0;
    for (std::size_t axis = 0; axis < term.size(); ++axis)
      stride = stride * shape[axis] + (term[axis] == label && shape[axis] != 1 ? 1 : 0);
    Integers longer;
    for (const std::int64_t offset : offsets) {
      for (std::int64_t i = 0; i < equation.sizes.at(label); ++i)
        longer.push_back(offset + i * stride);
    }
    offsets = std::move(longer);
  }
  return offsets;
}

template <typename Number, typename Read>
std::vector<Number> sums_of_products(const Equation& equation,
                                     const std::vector<const HostTensor*>& operands, Read read) {
  Term summed;
  for (const auto& [label, size] : equation.sizes) {
    if (std::ranges::count(equation.output, label) == 0) summed.push_back(label);
  }
  struct Factor {
    std::vector<Number> values;
    Integers by_output;
    Integers by_summand;
  };
  std::vector<Factor> factors;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const auto values = read(*operands[i]);
    const Shape& shape = operands[i]->shape();
    factors.push_back({{values.begin(), values.end()},
                       offsets_of_labels(equation, equation.output, equation.terms[i], shape),
                       offsets_of_labels(equation, summed, equation.terms[i], shape)});
  }
  std::vector<Number> sums(factors[0].by_output.size());
  constexpr std::size_t chunk = 1024;
  parallel_for(ceil_div(sums.size(), chunk), [&](std::size_t part) {
    for (std::size_t at = part * chunk; at < std::min(sums.size(), (part + 1) * chunk); ++at) {
      for (std::size_t k = 0; k < factors[0].by_summand.size(); ++k) {
        Number product = 1;
        for (const Factor& factor : factors)
          product *= factor.values[factor.by_output[at] + factor.by_summand[k]];
        sums[at] += product;
      }
    }
  });
  return sums;
}

Tensors einsum(const Call& call) {
  std::vector<const HostTensor*> operands{&input(call, "a")};
  for (const char* port : {"b", "c", "d", "e", "f"}) {
    if (const HostTensor* operand = optional_input(call, port)) operands.push_back(operand);
  }
  const std::optional<std::string> text = string_attribute(call, "equation");
  if (!text) fail("attribute equation is missing");
  const Equation equation = read_equation(*text, operands);
  Shape shape;
  for (const int label : equation.output) shape.push_back(equation.sizes.at(label));

  const DType dtype = operands[0]->dtype();
  if (is_floating(dtype)) {
    return {{"y", from_reals(dtype, shape,
                             sums_of_products<double>(equation, operands, real_elements))}};
  }
  const auto sums = sums_of_products<std::uint64_t>(equation, operands, to_integers);
  return {{"y", from_low_bits(dtype, shape, {sums.begin(), sums.end()})}};
}

}  // namespace

Family einsum_family() {
  return {{"ai.onnx.Einsum", einsum}};
}

}  // namespace wgk::reference
