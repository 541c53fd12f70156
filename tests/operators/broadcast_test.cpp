#include <algorithm>
#include <cmath>

#include <gtest/gtest.h>

#include "cases/compare.h"
#include "harness/every_variant.h"
#include "operators/operator_test.h"
#include "package/manifest.h"
#include "package/package.h"
#include "wgk/error.h"

namespace wgk::testing {
namespace {

/// Gives the tensors to the operator's inputs in order.
OperatorCall elementwise(const std::string& op, const std::vector<HostTensor>& operands,
                         const Attributes& attrs = {}) {
  OperatorCall call{.op = op, .attrs = attrs};
  const package::PackagePtr package = package::find_builtin(op);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    call.inputs.emplace(package->manifest().inputs[i].name, operands[i]);
  }
  return call;
}

/// Every pair of a value from each list, in a shape that renders the smallest shader.
template <typename T>
std::vector<HostTensor> every_pair(std::vector<T> first, const std::vector<T>& second) {
  if (first.size() % 2 == 0) first.push_back(first.front());
  std::vector<T> row = second;
  if (row.size() % 2 == 0) row.push_back(row.front());
  return {HostTensor({std::ssize(first), 1}, first), HostTensor({std::ssize(row)}, row)};
}

void expect_relative_error(const OperatorCall& call, double relative) {
  const auto runs =
      harness::run_every_variant(device(), *package::find_builtin(call.op), device().profile(),
                                 call.inputs, {.attrs = call.attrs});
  // WGSL may flush a subnormal result to zero.
  const cases::Tolerance tolerance{.absolute = 0x1p-126, .relative = relative, .allow_nan = true};
  ASSERT_EQ(runs.size(), 1U);
  EXPECT_EQ(cases::find_mismatch(runs[0].outputs.begin()->second, reference_output(call), tolerance)
                .value_or(""),
            "")
      << call.op;
}

std::vector<float> special_floats() {
  std::vector<float> values{std::numeric_limits<float>::quiet_NaN()};
  for (const double size : {0.0, 1e-30, 0.25, 0.5, 1.0, 2.0, 3.0, 7.3, 165.0, 1e9, 1e30, inf}) {
    values.insert(values.end(), {static_cast<float>(size), static_cast<float>(-size)});
  }
  return values;
}

template <typename T>
std::vector<T> special_integers() {
  std::vector<T> values{std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
  for (const std::int64_t size : Shape{0, 1, 2, 3, 7, 8, 31, 32, 33, 63, 64, 65'537, 0x7fff'ffff,
                                       0xffff'ffff, 0x1'0000'0000, 0x1234'5678'9abc'def1}) {
    values.insert(values.end(), {static_cast<T>(size), static_cast<T>(-size)});
  }
  return values;
}

template <typename T>
void expect_integer_edges(const std::vector<std::string>& ops) {
  const auto pairs = every_pair(special_integers<T>(), special_integers<T>());
  for (const std::string& op : ops) expect_reference_output(elementwise(op, pairs));
  expect_reference_output(elementwise("Mod", pairs, {{"fmod", 1}}));
  for (const char* direction : {"LEFT", "RIGHT"}) {
    expect_reference_output(elementwise("BitShift", pairs, {{"direction", direction}}));
  }
}

TEST(Broadcast, KeepsAllOfAnInt64) {
  expect_integer_edges<std::int64_t>({"Add", "Sub", "Mul", "Div", "Mod", "Pow", "Equal", "Less",
                                      "LessOrEqual", "Greater", "GreaterOrEqual", "BitwiseAnd",
                                      "BitwiseOr", "BitwiseXor", "Max", "Min"});
  const HostTensor x({34}, special_integers<std::int64_t>());
  expect_reference_output(elementwise("PRelu", {x, x}));
  expect_reference_output(elementwise(
      "Where", {tensor({34}, {1, 0, 1}, DType::boolean), x, tensor({}, {-1}, DType::int64)}));
}

TEST(Broadcast, WrapsIntegersAsTheirDtypeDoes) {
  expect_integer_edges<std::int32_t>({"Mul", "Div", "Mod", "Pow", "Less"});
  expect_integer_edges<std::uint32_t>({"Sub", "Div", "Mod", "Less"});
  expect_integer_edges<std::int16_t>({"Add", "Mul"});
  expect_integer_edges<std::int8_t>({"Sub", "Div", "Mod"});
  expect_integer_edges<std::uint8_t>({"Add", "Mul"});
}

TEST(Broadcast, TreatsSpecialFloatsAsCDoes) {
  const auto pairs = every_pair(special_floats(), special_floats());
  for (const char* op : {"Add", "Sub", "Mul", "Mod", "Equal", "Less", "LessOrEqual", "Greater",
                         "GreaterOrEqual", "Max", "Min"}) {
    expect_relative_error(elementwise(op, pairs), 0);
  }
  expect_relative_error(elementwise("Mod", pairs, {{"fmod", 1}}), 0);
  expect_relative_error(elementwise("Div", pairs), 0x1p-23);
  expect_relative_error(elementwise("Pow", pairs), 1e-5);
}

TEST(Div, GivesWholeQuotientsExactly) {
  std::vector<float> products;
  std::vector<float> divisors;
  for (int divisor = 1; divisor <= 401; ++divisor) {
    for (int quotient = -200; quotient <= 200; ++quotient) {
      products.push_back(static_cast<float>(divisor * quotient));
      divisors.push_back(static_cast<float>(divisor));
    }
  }
  const Shape shape{401, 401};
  expect_relative_error(elementwise("Div", {{shape, products}, {shape, divisors}}), 0);
}

TEST(Div, DividesTheLargestFloats) {
  const std::vector<float> values{1e38F, 3e38F, -0x1p127F};
  expect_relative_error(elementwise("Div", every_pair(values, values)), 0x1p-23);
}

TEST(Pow, GivesExactRootsAndPowersExactly) {
  std::vector<float> squares;
  for (int root = 1; root < 256; ++root) squares.push_back(static_cast<float>(root * root));
  expect_relative_error(elementwise("Pow", every_pair(squares, {0.5F, 1, 1.5F})), 0);
  expect_relative_error(elementwise("Pow", every_pair<float>({2, -2, 0.5F}, {-100, -3, 17, 120})),
                        0);
  expect_relative_error(elementwise("Pow", every_pair<float>({10, -3, 7}, {4, 5, 8})), 0);
}

TEST(Pow, StaysAccurateFarFromOne) {
  expect_relative_error(
      elementwise("Pow", every_pair<float>({1e-12F, 0.003F, 0.7F, 1.41F, 10'000, 7e11F},
                                           {-3.1F, -0.5F, 0.015625F, 1.0F / 3, 2.2F})),
      1e-6);
  expect_relative_error(elementwise("Pow", every_pair<float>({0.9999F, 1.0001F}, {-1e4, 1e4})),
                        1e-6);
}

TEST(Broadcast, NamesShapesThatDoNotBroadcast) {
  const auto message = [](const OperatorCall& call) -> std::string {
    try {
      static_cast<void>(harness::run_every_variant(device(), *package::find_builtin(call.op),
                                                   device().profile(), call.inputs));
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  };
  const HostTensor wide = tensor({2, 3}, {0});
  const HostTensor narrow = tensor({2}, {0});
  EXPECT_EQ(message(elementwise("Add", {wide, narrow})),
            "ai.onnx.Add: a has shape [2, 3], b has shape [2]\n"
            "  to broadcast, their sizes on axis -1 must be equal or 1");
  EXPECT_NE(message(elementwise("PRelu", {tensor({3}, {0}), wide})).find("slope must broadcast"),
            std::string::npos);
  EXPECT_NE(message({"Sum", {{"a", wide}, {"c", wide}}}).find("b is missing"), std::string::npos);
}

TEST(Broadcast, StretchesToAnEmptyResult) {
  expect_output(elementwise("Add", {tensor({0, 1}, {0}), tensor({3}, {1})}), tensor({0, 3}, {0}));
}

TEST(Broadcast, ReachesElementsBeyond65535Workgroups) {
  Draws draws(1);
  OperatorCall call = elementwise(
      "Sub", {draws.values(DType::float32, {701, 1}), draws.values(DType::float32, {1001})});
  call.tunables = {{"WORKGROUP_SIZE", 1}};
  expect_reference_output(call);
}

TEST(Broadcast, CutsACallThatIsTooLargeToBind) {
  plan::DeviceProfile small = device().profile();
  small.limits.max_storage_buffer_binding_size = 4096;
  Draws draws(2);
  for (const Shape& other : {Shape{}, Shape{64}, Shape{3, 1, 1}, Shape{41, 1}, Shape{1, 41, 64}}) {
    const OperatorCall call = elementwise(
        "Sub", {draws.values(DType::float32, other), draws.values(DType::float32, {3, 41, 64})});
    expect_output(call, reference_output(call), small);
  }
}

TEST(Broadcast, MatchesTheReferenceOnRandomShapes) {
  Draws draws(3);
  for (int round = 0; round < rounds(56); ++round) {
    Shape shape(draws.between(1, round % 6 == 0 ? 9 : 4));
    std::int64_t room = 20'000;
    for (std::int64_t& size : shape) {
      size = draws.size(std::clamp<std::int64_t>(room, 1, shape.size() > 4 ? 4 : 70));
      room /= size;
    }
    const auto operand = [&](DType dtype) {
      Shape own = shape;
      if (draws.between(0, 2) == 0) return draws.values(dtype, own);
      for (std::int64_t& size : own) size = draws.one_of<std::int64_t>({1, size, size});
      own.erase(own.begin(), own.begin() + draws.between(0, std::ssize(own) / 2));
      return draws.values(dtype, own);
    };

    const auto op =
        draws.one_of<std::string>({"Sub", "Mul", "Div", "Less", "Where", "Max", "Mean"});
    DType dtype = draws.one_of(float_types());
    if (op != "Mean" && round % 5 == 0) dtype = draws.one_of<DType>({DType::int8, DType::int64});
    std::vector<HostTensor> operands;
    if (op == "Where") operands.push_back(operand(DType::boolean));
    for (auto left = op == "Max" || op == "Mean" ? draws.between(1, 7) : 2; left > 0; --left) {
      operands.push_back(operand(dtype));
    }
    OperatorCall call = elementwise(op, operands);
    // Gives a thread several runs, as a large tensor does.
    if (round % 4 == 0) call.tunables = {{"BUSY_THREADS", 16}, {"WORKGROUP_SIZE", 32}};
    expect_output(call, reference_output(call), device().profile());
  }
}

}  // namespace
}  // namespace wgk::testing
