#include <algorithm>
#include <cctype>
#include <cmath>
#include <functional>
#include <span>

#include "core/elements.h"
#include "core/fail.h"
#include "core/shape.h"
#include "reference/activation.h"
#include "reference/call.h"
#include "reference/conversion.h"
#include "reference/families.h"
#include "reference/matrix_product.h"

namespace wgk::reference {
namespace {

using GateFunction = std::function<double(double)>;

/// Hands out the values of a list attribute in order, and then defaults.
class Coefficients {
 public:
  Coefficients(const Call& call, std::string_view name)
      : values_(numbers_attribute(call, name).value_or(std::vector<double>())) {}

  double next(double fallback) {
    return static_cast<float>(used_ < values_.size() ? values_[used_++] : fallback);
  }

 private:
  std::vector<double> values_;
  std::size_t used_ = 0;
};

GateFunction gate_function(std::string name, Coefficients& alphas, Coefficients& betas) {
  for (char& letter : name)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (name == "relu") return [](double x) { return x <= 0 ? 0 : x; };
  if (name == "tanh") return [](double x) { return std::tanh(x); };
  if (name == "sigmoid") return logistic_of;
  if (name == "softsign") return softsign_of;
  if (name == "softplus") return softplus_of;
  if (name == "affine")
    return [a = alphas.next(1), b = betas.next(0)](double x) { return a * x + b; };
  if (name == "leakyrelu") return [a = alphas.next(0.01)](double x) { return x < 0 ? a * x : x; };
  if (name == "thresholdedrelu") return [a = alphas.next(1)](double x) { return x >= a ? x : 0; };
  if (name == "elu")
    return [a = alphas.next(1)](double x) { return x < 0 ? a * std::expm1(x) : x; };
  if (name == "scaledtanh") {
    return [a = alphas.next(1), b = betas.next(1)](double x) { return a * std::tanh(b * x); };
  }
  if (name == "hardsigmoid") {
    return [a = alphas.next(0.2), b = betas.next(0.5)](double x) {
      return std::clamp(a * x + b, 0.0, 1.0);
    };
  }
  fail("there is no activation {}", name);
}

std::vector<GateFunction> gate_functions(const Call& call, const std::vector<std::string>& usual,
                                         std::size_t directions) {
  std::vector<std::string> names = usual;
  names.insert(names.end(), usual.begin(), usual.end());
  names = strings_attribute(call, "activations").value_or(names);
  if (names.size() < usual.size() * directions) fail("attribute activations is too short");
  Coefficients alphas(call, "activation_alpha");
  Coefficients betas(call, "activation_beta");
  std::vector<GateFunction> functions;
  functions.reserve(names.size());
  for (const std::string& name : names) functions.push_back(gate_function(name, alphas, betas));
  return functions;
}

/// Zeros if the call leaves it out.
std::vector<double> values_of_shape(const Call& call, std::string_view port, const Shape& shape) {
  const HostTensor* tensor = optional_input(call, port);
  if (tensor == nullptr) return std::vector<double>(element_count(shape));
  if (tensor->shape() != shape) fail("input {} must have shape {}", port, format_shape(shape));
  return real_elements(*tensor);
}

/// One direction's parameters, and one sequence's states.
struct Cell {
  const Call& call;
  std::int64_t size;
  const double* recurrence;
  const double* recurrence_bias;
  const double* peepholes;
  const GateFunction* functions;
  double limit;
  std::span<double> hidden;
  std::span<double> memory;

  /// `vector` times the transposed recurrence weights of gate `gate`, plus their bias.
  [[nodiscard]] std::vector<double> recur(std::span<const double> vector, std::int64_t gate) const {
    std::vector<double> sums(recurrence_bias + gate * size, recurrence_bias + (gate + 1) * size);
    const double* weight = recurrence + gate * size * size;
    for (double& sum : sums) {
      for (const double value : vector) sum += value * *weight++;
    }
    return sums;
  }

  [[nodiscard]] double activate(int which, double x) const {
    return functions[which](std::clamp(x, -limit, limit));
  }
};

/// `input` is the time step's projection, gate after gate.
using CellUpdate = void (*)(const Cell& cell, const double* input);

void update_simple_cell(const Cell& cell, const double* input) {
  const std::vector<double> sums = cell.recur(cell.hidden, 0);
  for (std::int64_t i = 0; i < cell.size; ++i)
    cell.hidden[i] = cell.activate(0, input[i] + sums[i]);
}

void update_gated_cell(const Cell& cell, const double* input) {
  const std::int64_t size = cell.size;
  const bool resets_last = integer_attribute(cell.call, "linear_before_reset").value_or(0) != 0;
  const std::vector<double> kept = cell.recur(cell.hidden, 0);
  std::vector<double> reset = cell.recur(cell.hidden, 1);
  std::vector<double> recalled(cell.hidden.begin(), cell.hidden.end());
  for (std::int64_t i = 0; i < size; ++i) {
    reset[i] = cell.activate(0, input[size + i] + reset[i]);
    if (!resets_last) recalled[i] *= reset[i];
  }
  recalled = cell.recur(recalled, 2);
  for (std::int64_t i = 0; i < size; ++i) {
    const double share = cell.activate(0, input[i] + kept[i]);
    const double candidate =
        cell.activate(1, input[2 * size + i] + (resets_last ? reset[i] : 1) * recalled[i]);
    cell.hidden[i] = (1 - share) * candidate + share * cell.hidden[i];
  }
}

void update_memory_cell(const Cell& cell, const double* input) {
  const bool coupled = integer_attribute(cell.call, "input_forget").value_or(0) != 0;
  const bool peeps = optional_input(cell.call, "p") != nullptr;
  const std::vector<std::vector<double>> sums{
      cell.recur(cell.hidden, 0), cell.recur(cell.hidden, 1), cell.recur(cell.hidden, 2),
      cell.recur(cell.hidden, 3)};
  for (std::int64_t i = 0; i < cell.size; ++i) {
    double& memory = cell.memory[i];
    const auto gate = [&](std::int64_t index) {
      const std::int64_t at = index * cell.size + i;
      return cell.activate(0,
                           input[at] + sums[index][i] + (peeps ? cell.peepholes[at] * memory : 0));
    };
    const double taken = gate(0);
    const double candidate = cell.activate(1, input[3 * cell.size + i] + sums[3][i]);
    memory = (coupled ? 1 - taken : gate(2)) * memory + taken * candidate;
    cell.hidden[i] = gate(1) * cell.functions[2](memory);
  }
}

Tensors run_layer(const Call& call, std::int64_t gates, const std::vector<std::string>& usual,
                  CellUpdate update) {
  const HostTensor& x = floating_input(call, "x", 3);
  const bool batch_first = integer_attribute(call, "layout").value_or(0) != 0;
  const std::string way = string_attribute(call, "direction").value_or("forward");
  const std::int64_t directions = way == "bidirectional" ? 2 : 1;
  const std::int64_t steps = x.shape()[batch_first ? 1 : 0];
  const std::int64_t batch = x.shape()[batch_first ? 0 : 1];
  const std::int64_t features = x.shape()[2];
  const std::int64_t size = input(call, "r", 3).shape()[2];
  const std::int64_t width = gates * size;
  const Shape state_shape =
      batch_first ? Shape{batch, directions, size} : Shape{directions, batch, size};
  const Shape y_shape =
      batch_first ? Shape{batch, steps, directions, size} : Shape{steps, directions, batch, size};

  const auto inputs = real_elements(x);
  const auto w = values_of_shape(call, "w", {directions, width, features});
  const auto r = values_of_shape(call, "r", {directions, width, size});
  const auto b = values_of_shape(call, "b", {directions, 2 * width});
  const auto p = values_of_shape(call, "p", {directions, 3 * size});
  const auto lengths = values_of_shape(call, "sequence_lens", {batch});
  const bool has_lengths = optional_input(call, "sequence_lens") != nullptr;
  const auto functions = gate_functions(call, usual, directions);
  const double limit = static_cast<float>(number_attribute(call, "clip").value_or(INFINITY));
  if (limit < 0) fail("attribute clip is negative");
  auto hidden = values_of_shape(call, "initial_h", state_shape);
  auto memory = values_of_shape(call, "initial_c", state_shape);
  std::vector<double> y(element_count(y_shape));

  for (std::int64_t d = 0; d < directions; ++d) {
    const double* bias = b.data() + 2 * d * width;
    std::vector<double> projected;
    for (std::int64_t row = 0; row < steps * batch; ++row)
      projected.insert(projected.end(), bias, bias + width);
    add_product({steps * batch, width, features}, {{inputs.data(), features, 1},
                                                   {w.data() + d * width * features, 1, features},
                                                   projected.data()});
    for (std::int64_t n = 0; n < batch; ++n) {
      const std::int64_t state = (batch_first ? n * directions + d : d * batch + n) * size;
      const Cell cell{call,
                      size,
                      r.data() + d * width * size,
                      bias + width,
                      p.data() + 3 * d * size,
                      &functions[d * usual.size()],
                      limit,
                      std::span(hidden).subspan(state, size),
                      std::span(memory).subspan(state, size)};
      const std::int64_t length =
          has_lengths ? std::min(steps, saturating_int64(lengths[n])) : steps;
      for (std::int64_t step = 0; step < length; ++step) {
        const std::int64_t t = d == 1 || way == "reverse" ? length - 1 - step : step;
        update(cell, projected.data() + (batch_first ? n * steps + t : t * batch + n) * width);
        const std::int64_t line =
            batch_first ? (n * steps + t) * directions + d : (t * directions + d) * batch + n;
        std::ranges::copy(cell.hidden, y.begin() + line * size);
      }
    }
  }
  Tensors outputs{{"y", from_reals(x.dtype(), y_shape, y)},
                  {"y_h", from_reals(x.dtype(), state_shape, hidden)}};
  if (update == update_memory_cell)
    outputs.emplace("y_c", from_reals(x.dtype(), state_shape, memory));
  return outputs;
}

}  // namespace

Family recurrent_family() {
  return {
      {"ai.onnx.RNN",
       [](const Call& call) { return run_layer(call, 1, {"Tanh"}, update_simple_cell); }},
      {"ai.onnx.GRU",
       [](const Call& call) { return run_layer(call, 3, {"Sigmoid", "Tanh"}, update_gated_cell); }},
      {"ai.onnx.LSTM",
       [](const Call& call) {
         return run_layer(call, 4, {"Sigmoid", "Tanh", "Tanh"}, update_memory_cell);
       }},
  };
}

}  // namespace wgk::reference
