#pragma once

#include "model/session/routine.h"
#include "runtime/session.h"

namespace wgk::model {

/// Replaces the instructions that read only constants, such as the merging of two weights, by the
/// constants that they make. Those are computed when a plan first binds them, and then their
/// sources leave the host.
void fold_weights(Routine& routine, runtime::Session& session);

}  // namespace wgk::model
