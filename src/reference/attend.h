#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "reference/call.h"

// Attention itself, apart from how each operator spells its operands.
namespace wgk::reference {

/// A tensor of shape [batch, heads, tokens, size].
struct Heads {
  using Sizes = std::array<std::int64_t, 4>;

  explicit Heads(const Sizes& of = {}) : sizes(of), elements(of[0] * of[1] * of[2] * of[3]) {}
  Heads(const Sizes& of, std::vector<double> given) : sizes(of), elements(std::move(given)) {}

  [[nodiscard]] std::int64_t batch() const { return sizes[0]; }
  [[nodiscard]] std::int64_t heads() const { return sizes[1]; }
  [[nodiscard]] std::int64_t tokens() const { return sizes[2]; }
  [[nodiscard]] std::int64_t size() const { return sizes[3]; }

  /// These throw Error for a row that is not there.
  [[nodiscard]] std::span<double> row(std::int64_t sample, std::int64_t head, std::int64_t token);
  [[nodiscard]] std::span<const double> row(std::int64_t sample, std::int64_t head,
                                            std::int64_t token) const;

  /// Calls `action(sample, head, token, row)`.
  template <typename Action>
  void for_each_row(const Action& action) {
    for (std::int64_t sample = 0; sample < batch(); ++sample) {
      for (std::int64_t head = 0; head < heads(); ++head) {
        for (std::int64_t token = 0; token < tokens(); ++token) {
          action(sample, head, token, row(sample, head, token));
        }
      }
    }
  }

  [[nodiscard]] HostTensor by_head(DType dtype) const;
  /// As [batch, tokens, heads * size].
  [[nodiscard]] HostTensor by_token(DType dtype) const;
  /// For what an operator keeps in its own dtype, such as a cache.
  void round_to(DType dtype);

  Sizes sizes;
  std::vector<double> elements;
};

/// Of each token of `x`, [batch, tokens, ...], takes runs of `size`: number `first`, and then
/// every `step`-th.
[[nodiscard]] Heads pick_heads(const HostTensor& x, std::int64_t heads, std::int64_t size,
                               std::int64_t first, std::int64_t step);

/// Makes the tokens of `step` the last of each sample's length, unless that is beyond `cache`.
void write_last_tokens(Heads& cache, const Heads& step, const Integers& lengths);

/// A cache of `capacity` tokens: for each sample its past, `step` up to its length, then zeros.
[[nodiscard]] Heads appended(const Heads& past, const Heads& step, std::int64_t capacity,
                             const Integers& lengths);

/// Added to the scores. Its first three axes broadcast, and keys beyond its last are hidden.
struct Bias {
  Heads values;
  bool spreads = false;  ///< Whether a last axis of 1 broadcasts too.
};

[[nodiscard]] Bias bias_of(const HostTensor& mask, bool spreads);

/// In the order of ONNX's qk_matmul_output_mode.
enum class ScoreStage : std::uint8_t { scaled, capped, masked, normalised };

struct Attention {
  Heads query;
  Heads key;
  Heads value;
  Integers lengths{};    ///< Each sample's keys in use. One that `key` cannot hold gives NaN.
  Integers positions{};  ///< Of each sample's first query.
  std::vector<Bias> biases{};
  std::vector<double> sinks{};  ///< By head, the score of one more key, whose value is zero.
  std::optional<double> scale{};
  double softcap = 0;
  std::int64_t left = -1;  ///< How far a query sees to each side; without limit if negative.
  std::int64_t right = -1;
  std::optional<ScoreStage> reported{};
};

struct Attended {
  Heads output;
  Heads scores;  ///< Empty unless they are `reported`.
};

[[nodiscard]] Attended attend(const Attention& attention);

}  // namespace wgk::reference
