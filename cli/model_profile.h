#pragma once

#include <string>
#include <vector>

#include "lang/value.h"
#include "model/engine.h"

// `run-model --profile`.
namespace wgk::cli {

/// One kernel call of a run.
struct ProfiledCall {
  std::string node;
  std::string op;
  std::string variant;
  std::size_t dispatches = 0;
  double time_us = 0;
  double floor_us = 0;  ///< Of a kernel that only moves the same bytes.
};

using Profile = std::vector<ProfiledCall>;

/// Runs the model once more, and times each call on its own.
[[nodiscard]] Profile profile_model(model::Engine& engine, gpu::Context& context,
                                    const Inputs& inputs, model::Watch watch);

[[nodiscard]] lang::Value profile_as_json(const Profile& profile);
/// Each call, then the totals of each operator.
[[nodiscard]] std::string profile_as_tables(const Profile& profile);
/// The calls end to end, in the Trace Event format that chrome://tracing and Perfetto open.
[[nodiscard]] std::string profile_as_trace(const Profile& profile);

}  // namespace wgk::cli
