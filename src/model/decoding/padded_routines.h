#pragma once

#include <cstddef>
#include <optional>

#include "model/decoding/cache_uses.h"
#include "model/session/routine.h"

namespace wgk::model {

/// Takes the form's inputs, and gives the shape of its first present.
[[nodiscard]] Routine sizing_routine(const DecoderForm& form);

/// The two routines that a decoder needs for steps on caches of fixed capacity.
struct PaddedRoutines {
  explicit PaddedRoutines(const DecoderForm& form);
  PaddedRoutines(const PaddedRoutines&) = delete;
  PaddedRoutines& operator=(const PaddedRoutines&) = delete;

  /// Takes the form's inputs, of whose pasts it reads only the shapes, then each cache, then the
  /// row to write as an int32 for each sequence. It adds to the caches in place.
  Routine step;

  /// Takes the form's inputs. Its outputs are all that the nodes which depend on the caches get
  /// from those which do not, such as masks, positions and the first layer's queries.
  Routine probe;
  /// How many of the probe's first outputs are lengths, in whose place `step` passes the row.
  std::size_t length_count = 0;

 private:
  std::optional<package::NodeMapping> in_place_attention_;  ///< For the instructions of `step`.
};

}  // namespace wgk::model
