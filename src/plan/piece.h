#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "package/manifest.h"
#include "plan/call.h"
#include "plan/level.h"
#include "plan/planner.h"

namespace wgk::plan {

/// The most passes that a plan may have.
inline constexpr std::size_t max_passes = 131072;

/// A whole call, or a part of one that is split, planned as if it stood alone.
class Piece {
 public:
  /// Evaluates the manifest's derives. `setting` must outlive the piece.
  Piece(const Setting& setting, Call call);

  [[nodiscard]] std::vector<Verdict> verdicts();

  /// Chooses the variant, and adds its scratch to slots(). Needed once, before what follows.
  void choose();
  [[nodiscard]] const package::Variant& variant() const { return *variant_; }
  [[nodiscard]] const std::vector<Slot>& slots() const { return slots_; }

  /// Each binds some of slots(): the whole, or its window.
  [[nodiscard]] std::vector<Pass> passes(const ShaderMaker& make_shader);

 private:
  struct Expansion;

  [[nodiscard]] Slot make_scratch(const package::Intermediate& intermediate);
  void expand(const std::vector<package::Step>& steps, const Level& level, Expansion& expansion);
  void expand(const package::RepeatGroup& group, const Level& outer, Expansion& expansion);
  void expand(const package::Pass& written, const Level& outer, Expansion& expansion);
  void set_environment(const package::Pass& written, const Pass& pass, Level& level) const;
  [[nodiscard]] std::array<std::uint32_t, 3> workgroups(const package::Dispatch& dispatch,
                                                        Level& level) const;

  const Setting& setting_;
  Call call_;
  Level manifest_level_;
  Level variant_level_;
  const package::Variant* variant_ = nullptr;
  std::vector<Slot> slots_;
};

/// Throws Error past max_passes.
void append_pass(std::vector<Pass>& passes, Pass pass);

/// A grid with at least `count` workgroups, in rows of dispatch_fold_width.
[[nodiscard]] std::array<std::uint32_t, 3> folded_grid(std::int64_t count);

}  // namespace wgk::plan
