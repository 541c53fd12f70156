#include "reference/attend.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/elements.h"
#include "core/fail.h"
#include "core/parallel.h"

namespace wgk::reference {
namespace {

constexpr double hidden_score = -std::numeric_limits<double>::infinity();

std::size_t first_of_row(const Heads& heads, std::int64_t sample, std::int64_t head,
                         std::int64_t token) {
  if (sample >= heads.batch() || head >= heads.heads() || token >= heads.tokens()) {
    fail("the shapes of the operands disagree");
  }
  return ((sample * heads.heads() + head) * heads.tokens() + token) * heads.size();
}

/// Several sums side by side, so that the loop vectorises.
double inner_product_of_rows(std::span<const double> a, std::span<const double> b) {
  constexpr std::size_t lanes = 8;
  std::array<double, lanes> sums{};
  std::size_t i = 0;
  for (; i + lanes <= a.size(); i += lanes) {
    for (std::size_t lane = 0; lane < lanes; ++lane) sums[lane] += a[i + lane] * b[i + lane];
  }
  double total = 0;
  for (; i < a.size(); ++i) total += a[i] * b[i];
  for (const double sum : sums) total += sum;
  return total;
}

/// One query of one head.
class QueryRow {
 public:
  QueryRow(const Attention& attention, std::int64_t sample, std::int64_t head, std::int64_t token)
      : attention_(attention),
        sample_(sample),
        head_(head),
        key_head_(head / (attention.query.heads() / attention.key.heads())),
        token_(token) {}

  [[nodiscard]] std::vector<double> scores(ScoreStage stage) const {
    std::vector<double> scores =
        stage >= ScoreStage::masked ? biases() : std::vector<double>(attention_.key.tokens());
    const auto query = attention_.query.row(sample_, head_, token_);
    const double scale = attention_.scale.value_or(1 / std::sqrt(query.size()));
    const double cap = stage >= ScoreStage::capped ? attention_.softcap : 0;
    for (std::int64_t key = 0; key < std::ssize(scores); ++key) {
      if (scores[key] == hidden_score) continue;
      const double score =
          scale * inner_product_of_rows(query, attention_.key.row(sample_, key_head_, key));
      scores[key] += cap > 0 ? cap * std::tanh(score / cap) : score;
    }
    if (stage == ScoreStage::normalised) normalise(scores);
    return scores;
  }

  void weigh_values(std::span<double> output) const {
    const std::vector<double> weights = scores(ScoreStage::normalised);
    for (std::int64_t key = 0; key < std::ssize(weights); ++key) {
      const double weight = weights[key];
      if (weight == 0) continue;
      const auto value = attention_.value.row(sample_, key_head_, key);
      for (std::size_t i = 0; i < output.size(); ++i) output[i] += weight * value[i];
    }
    const std::int64_t length = attention_.lengths.at(sample_);
    if (length < 0 || length > attention_.key.tokens()) std::ranges::fill(output, std::nan(""));
  }

 private:
  [[nodiscard]] std::vector<double> biases() const {
    const std::int64_t position = attention_.positions.at(sample_) + token_;
    const std::int64_t length = attention_.lengths.at(sample_);
    std::vector<double> sums(attention_.key.tokens());
    for (std::int64_t key = 0; key < std::ssize(sums); ++key) {
      const bool too_early = attention_.left >= 0 && position - key > attention_.left;
      const bool too_late = attention_.right >= 0 && key - position > attention_.right;
      if (key >= length || too_early || too_late) sums[key] = hidden_score;
    }
    for (const auto& [values, spreads] : attention_.biases) {
      const auto row =
          values.row(values.batch() == 1 ? 0 : sample_, values.heads() == 1 ? 0 : head_,
                     values.tokens() == 1 ? 0 : token_);
      for (std::size_t key = 0; key < sums.size(); ++key) {
        const std::size_t column = spreads && row.size() == 1 ? 0 : key;
        const bool shown = column < row.size() && sums[key] != hidden_score;
        sums[key] = shown ? sums[key] + row[column] : hidden_score;
      }
    }
    return sums;
  }

  void normalise(std::vector<double>& scores) const {
    const double sink = attention_.sinks.empty() ? hidden_score : attention_.sinks.at(head_);
    double top = std::max(sink, std::numeric_limits<double>::lowest());
    for (const double score : scores) top = std::max(top, score);
    double total = std::exp(sink - top);
    for (double& score : scores) {
      score = score == hidden_score ? 0 : std::exp(score - top);
      total += score;
    }
    if (total == 0) return;
    for (double& score : scores) score /= total;
  }

  const Attention& attention_;
  std::int64_t sample_;
  std::int64_t head_;
  std::int64_t key_head_;
  std::int64_t token_;
};

}  // namespace

std::span<double> Heads::row(std::int64_t sample, std::int64_t head, std::int64_t token) {
  return std::span(elements).subspan(first_of_row(*this, sample, head, token), size());
}

std::span<const double> Heads::row(std::int64_t sample, std::int64_t head,
                                   std::int64_t token) const {
  return std::span(elements).subspan(first_of_row(*this, sample, head, token), size());
}

HostTensor Heads::by_head(DType dtype) const {
  HostTensor result(dtype, Shape(sizes.begin(), sizes.end()));
  write_elements(result, 0, elements);
  return result;
}

HostTensor Heads::by_token(DType dtype) const {
  HostTensor result(dtype, {batch(), tokens(), heads() * size()});
  for (std::int64_t index = 0; index < batch() * tokens() * heads(); ++index) {
    const std::int64_t token = index / heads();
    write_elements(result, index * size(),
                   row(token / tokens(), index % heads(), token % tokens()));
  }
  return result;
}

void Heads::round_to(DType dtype) {
  elements = to_numbers(by_head(dtype));
}

Heads pick_heads(const HostTensor& x, std::int64_t heads, std::int64_t size, std::int64_t first,
                 std::int64_t step) {
  Heads picked({x.shape().at(0), heads, x.shape().at(1), size});
  if (picked.elements.empty()) return picked;
  const auto pitch =
      static_cast<std::int64_t>(x.element_count()) / (picked.batch() * picked.tokens());
  if ((first + (heads - 1) * step + 1) * size > pitch) fail("a token lacks {} heads", heads);
  picked.for_each_row([&](auto sample, auto head, auto token, std::span<double> row) {
    read_elements(x, (sample * picked.tokens() + token) * pitch + (first + head * step) * size,
                  row);
  });
  return picked;
}

void write_last_tokens(Heads& cache, const Heads& step, const Integers& lengths) {
  if (cache.size() != step.size()) fail("the cache's heads differ in size from the new ones");
  cache.for_each_row([&](auto sample, auto head, auto token, std::span<double> row) {
    const std::int64_t length = lengths.at(sample);
    const std::int64_t first = std::max<std::int64_t>(length - step.tokens(), 0);
    if (length > cache.tokens() || token < first || token >= length) return;
    std::ranges::copy(step.row(sample, head, token - first), row.begin());
  });
}

Heads appended(const Heads& past, const Heads& step, std::int64_t capacity,
               const Integers& lengths) {
  if (past.tokens() > 0 && past.size() != step.size()) fail("past and new heads differ in size");
  Heads cache({step.batch(), step.heads(), capacity, step.size()});
  cache.for_each_row([&](auto sample, auto head, auto token, std::span<double> row) {
    if (lengths.at(sample) > capacity || token >= lengths[sample] - step.tokens()) return;
    std::ranges::fill(row, std::nan(""));
    if (token < past.tokens()) std::ranges::copy(past.row(sample, head, token), row.begin());
  });
  write_last_tokens(cache, step, lengths);
  return cache;
}

Bias bias_of(const HostTensor& mask, bool spreads) {
  const Shape& shape = mask.shape();
  if (shape.size() > 4) fail("a mask has rank {}, expected at most 4", shape.size());
  Heads::Sizes sizes{1, 1, 1, 1};
  std::ranges::copy_backward(shape, sizes.end());
  Bias bias{Heads(sizes, to_numbers(mask)), spreads};
  if (mask.dtype() == DType::boolean) {
    for (double& value : bias.values.elements) value = value == 0 ? hidden_score : 0;
  }
  return bias;
}

Attended attend(const Attention& attention) {
  const Heads& query = attention.query;
  if (query.size() != attention.key.size()) fail("queries and keys differ in head size");
  if (attention.key.heads() < 1 || query.heads() % attention.key.heads() != 0) {
    fail("{} key heads cannot serve {} query heads", attention.key.heads(), query.heads());
  }
  const auto with_size = [&](std::int64_t size) {
    return Heads({query.batch(), query.heads(), query.tokens(), size});
  };
  Attended result{with_size(attention.value.size()),
                  with_size(attention.reported ? attention.key.tokens() : 0)};
  parallel_for(query.batch() * query.heads() * query.tokens(), [&](std::size_t number) {
    const auto index = static_cast<std::int64_t>(number);
    const std::int64_t token = index % query.tokens();
    const std::int64_t head = index / query.tokens() % query.heads();
    const std::int64_t sample = index / query.tokens() / query.heads();
    const QueryRow row(attention, sample, head, token);
    row.weigh_values(result.output.row(sample, head, token));
    if (!attention.reported) return;
    std::ranges::copy(row.scores(*attention.reported),
                      result.scores.row(sample, head, token).begin());
  });
  return result;
}

}  // namespace wgk::reference
