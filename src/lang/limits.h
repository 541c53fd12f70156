#pragma once

#include <cstddef>

// What keeps a hostile file from taking more than about a second, 256 MB, or a 512 KB stack.
// docs/language.md lists these.
namespace wgk::lang {

inline constexpr std::size_t max_json_bytes = 16 << 20;
/// The memory that a document's values take, which is 32 bytes for a number.
inline constexpr std::size_t max_json_value_bytes = 64 << 20;
/// Lists and objects within each other, in JSON too.
inline constexpr int max_value_depth = 64;

/// An expression, or a template with all that it includes.
inline constexpr std::size_t max_source_bytes = 1 << 20;
inline constexpr std::size_t max_include_depth = 16;
inline constexpr int max_include_count = 1024;
inline constexpr std::size_t max_path_bytes = 255;
/// Brackets, operands and blocks within each other. Chains, such as `a + b + c` or `elif`, are
/// flat.
inline constexpr int max_syntax_depth = 100;
/// Expressions, blocks and macro calls under way at once.
inline constexpr int max_evaluation_depth = 200;

/// Any one value, and the text that a template renders.
inline constexpr std::size_t max_value_bytes = 8 << 20;
inline constexpr std::size_t max_rendered_lines = 200'000;
inline constexpr std::size_t max_steps = 5'000'000;
/// All the values and text that are made, kept or not.
inline constexpr std::size_t max_made_bytes = 96 << 20;

/// Throws Error past max_value_bytes. For use before making something that can outgrow its parts.
void check_value_size(double bytes);

/// Counts one level of recursion for as long as it lives. Throws Error past `limit`.
class Nesting {
 public:
  Nesting(int& depth, int limit) : depth_(depth) {
    if (depth_ >= limit) fail_on_depth(limit);
    ++depth_;
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --depth_; }

 private:
  [[noreturn]] static void fail_on_depth(int limit);

  int& depth_;
};

/// The steps and memory that are left. Each function throws Error when they run out.
class Budget {
 public:
  void spend_steps(double steps) {
    steps_ += steps;
    if (steps_ > max_steps) fail_on_steps();
  }

  /// For walking through a value or text.
  void spend_on_reading(double bytes) { spend_steps(bytes / bytes_per_step); }

  void spend_on_making(double bytes);

 private:
  static constexpr double bytes_per_step = 16;

  [[noreturn]] static void fail_on_steps();

  double steps_ = 0;
  double made_bytes_ = 0;
};

}  // namespace wgk::lang
