#pragma once

#include <span>

#include "reference/reference.h"

namespace wgk::reference {

[[nodiscard]] double logistic_of(double x);
[[nodiscard]] double softplus_of(double x);
[[nodiscard]] double softsign_of(double x);
[[nodiscard]] double hard_swish_of(double x);
[[nodiscard]] double gelu_of(double x);
[[nodiscard]] double tanh_gelu_of(double x);

/// Applies what the attributes `activation` and `activation_params` of a fused operator name.
void apply_fused_activation(const Call& call, std::span<double> values);

}  // namespace wgk::reference
