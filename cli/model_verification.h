#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "lang/value.h"
#include "model/engine.h"

// `run-model --verify`.
namespace wgk::cli {

struct Verification {
  struct Finding {
    std::string node;
    std::string op;
    std::string cause;
  };

  std::size_t agreeing = 0;        ///< Nodes, up to the first that diverges.
  std::vector<Finding> unchecked;  ///< Nodes that the reference cannot judge.
  std::optional<Finding> divergence;
};

/// Runs the model once more, a node at a time. The reference gets each node's inputs as the GPU had
/// them, so that no node is blamed for the rounding of those before it.
[[nodiscard]] Verification verify_model(model::Engine& engine, const Inputs& inputs,
                                        model::Watch watch);

[[nodiscard]] lang::Value verification_as_json(const Verification& verification);
[[nodiscard]] std::string verification_as_text(const Verification& verification);

}  // namespace wgk::cli
