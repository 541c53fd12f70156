#pragma once

#include <deque>
#include <optional>

#include "plan/call.h"
#include "plan/cut.h"
#include "plan/piece.h"
#include "plan/planner.h"

namespace wgk::plan {

/// A call as the pieces that fit the device's binding limit. Most calls are one piece.
class Division {
 public:
  /// Cuts the call as its tensors' sizes demand. `setting` and `call` must outlive this.
  Division(const Setting& setting, const Call& call);

  /// Chooses each piece's variant, and cuts finer while its scratch is too large.
  void choose_variants();

  [[nodiscard]] bool is_split() const { return cut_.has_value(); }
  [[nodiscard]] Piece& first_piece() { return pieces_.front(); }

  /// After choose_variants. Throws Error if a buffer or binding is still too large.
  [[nodiscard]] Plan assemble(const ShaderMaker& make_shader);

 private:
  bool cut_to(std::uint64_t max_bytes);
  [[nodiscard]] const Freedom& freedom();
  [[nodiscard]] std::uint64_t largest_cut_tensor(const std::vector<Slot>& slots);
  void append_piece(Plan& plan, std::int64_t index, const Piece& piece,
                    const std::vector<Pass>& passes);

  const Setting& setting_;
  const Call& call_;
  std::optional<Freedom> freedom_;
  std::optional<Cut> cut_;
  std::deque<Piece> pieces_;  ///< One for each length that pieces have: the full, then the short.
};

}  // namespace wgk::plan
