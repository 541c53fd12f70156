#include "reference/activation.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "core/fail.h"
#include "core/parallel.h"
#include "reference/call.h"

namespace wgk::reference {
namespace {

std::function<double(double)> fused_activation(const std::string& name,
                                               const std::vector<double>& given) {
  const auto parameter = [&](std::size_t index, double fallback) -> double {
    return static_cast<float>(index < given.size() ? given[index] : fallback);
  };
  if (name == "Relu") return [](double x) { return x <= 0 ? 0 : x; };
  if (name == "Sigmoid") return logistic_of;
  if (name == "Tanh") return [](double x) { return std::tanh(x); };
  if (name == "HardSwish") return hard_swish_of;
  if (name == "Gelu") return gelu_of;
  if (name == "FastGelu") return tanh_gelu_of;
  if (name == "LeakyRelu") {
    return [alpha = parameter(0, 0.01)](double x) { return x < 0 ? alpha * x : x; };
  }
  if (name == "Swish") {
    return [alpha = parameter(0, 1)](double x) { return x * logistic_of(alpha * x); };
  }
  if (name == "HardSigmoid") {
    return [alpha = parameter(0, 0.2), beta = parameter(1, 0.5)](double x) {
      return std::clamp(alpha * x + beta, 0.0, 1.0);
    };
  }
  if (name == "Clip" && given.size() == 2) {
    return [low = parameter(0, 0), high = parameter(1, 0)](double x) {
      return std::min(std::max(x, low), high);
    };
  }
  fail("there is no activation {} with {} parameters", name, given.size());
}

}  // namespace

double logistic_of(double x) {
  return 1 / (1 + std::exp(-x));
}

double softplus_of(double x) {
  return x > 40 ? x : std::log1p(std::exp(x));
}

double softsign_of(double x) {
  return x / (1 + std::abs(x));
}

double hard_swish_of(double x) {
  return x * std::clamp(x / 6 + 0.5, 0.0, 1.0);
}

double gelu_of(double x) {
  return x * std::erfc(-x / std::numbers::sqrt2) / 2;
}

double tanh_gelu_of(double x) {
  return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
}

void apply_fused_activation(const Call& call, std::span<double> values) {
  const std::string name = string_attribute(call, "activation").value_or("");
  if (name.empty()) return;
  const auto activate = fused_activation(
      name, numbers_attribute(call, "activation_params").value_or(std::vector<double>()));
  constexpr std::size_t chunk = 1 << 16;
  parallel_for((values.size() + chunk - 1) / chunk, [&](std::size_t index) {
    const std::size_t end = std::min(values.size(), (index + 1) * chunk);
    for (std::size_t at = index * chunk; at < end; ++at) values[at] = activate(values[at]);
  });
}

}  // namespace wgk::reference
