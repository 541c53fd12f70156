#pragma once

#include "model/decoding/cache_uses.h"

namespace wgk::model {

/// The decoder for a model that takes its positions, its mask or its window from the length of its
/// past. On a padded cache, sizes still follow the capacity, but where the model computes with a
/// length it gets the true one, from the form's `shortfall`. With no padding, nothing changes.
[[nodiscard]] DecoderForm with_true_lengths(DecoderForm form);

}  // namespace wgk::model
