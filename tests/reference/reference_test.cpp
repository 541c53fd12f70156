#include "reference/reference.h"

#include <cmath>
#include <limits>

#include <gmock/gmock.h>

#include "core/elements.h"
#include "support/error_message.h"

namespace wgk::reference {
namespace {

using Values = std::vector<double>;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();
const double ln2 = std::log(2.0);
const double ln3 = std::log(3.0);

HostTensor tensor(Shape shape, const Values& values, DType dtype = DType::float32) {
  HostTensor result(dtype, std::move(shape));
  write_elements(result, 0, values);
  return result;
}

HostTensor run(const std::string& name, const Call& call) {
  const Tensors outputs = find("ai.onnx." + name)(call);
  EXPECT_EQ(outputs.size(), 1);
  return outputs.at(name == "Pad" || name == "MaxUnpool" ? "output" : "y");
}

void expect_result(const std::string& name, const Call& call, const Shape& shape,
                   const Values& expected) {
  const HostTensor result = run(name, call);
  Values values(result.element_count());
  read_elements(result, 0, values);
  EXPECT_EQ(result.shape(), shape);
  EXPECT_THAT(values, ::testing::Pointwise(::testing::NanSensitiveDoubleNear(1e-6), expected));
}

TEST(Reference, IsAbsentForAnUnknownOperator) {
  EXPECT_EQ(find("my.Pad"), nullptr);
}

TEST(GlobalAveragePool, AveragesEachPlane) {
  expect_result("GlobalAveragePool", {{{"x", tensor({2, 1, 2, 2}, {1, 2, 3, 4, 0, 0, 0, -2})}}},
                {2, 1, 1, 1}, {2.5, -0.5});
  expect_result("GlobalAveragePool", {{{"x", tensor({0, 2, 3}, {})}}}, {0, 2, 1}, {});
}

TEST(GlobalAveragePool, SumsBeyondTheRangeOfFloat16) {
  const Call call{{{"x", tensor({1, 1, 256, 256}, Values(65536, 2), DType::float16)}}};
  EXPECT_EQ(run("GlobalAveragePool", call).elements<Float16>()[0].bits, 0x4000);
}

TEST(GlobalMaxPool, KeepsNegativesInfinityAndNan) {
  expect_result("GlobalMaxPool",
                {{{"x", tensor({1, 3, 3}, {-3, -2, -5, -inf, -inf, -inf, 1, nan, 2})}}}, {1, 3, 1},
                {-2, -inf, nan});
}

TEST(LogSoftmax, WorksAlongAnyAxis) {
  // exp(x) is {{1, 1, 1}, {1, 3, 1}} in each of two batches, the second shifted by 1.
  const HostTensor x = tensor({2, 2, 3}, {0, 0, 0, 0, ln3, 0, 1, 1, 1, 1, 1 + ln3, 1});
  const auto twice = [](const Values& half) {
    Values whole = half;
    whole.insert(whole.end(), half.begin(), half.end());
    return whole;
  };
  const double ln5 = std::log(5.0);
  expect_result("LogSoftmax", {{{"x", x}}}, {2, 2, 3},
                twice({-ln3, -ln3, -ln3, -ln5, ln3 - ln5, -ln5}));
  expect_result("LogSoftmax", {{{"x", x}}, {{"axis", -2}}}, {2, 2, 3},
                twice({-ln2, -2 * ln2, -ln2, -ln2, ln3 - 2 * ln2, -ln2}));
  expect_result("LogSoftmax", {{{"x", tensor({2, 0}, {})}}}, {2, 0}, {});
}

TEST(LogSoftmax, IsStableForLargeValuesAndInfinity) {
  const HostTensor x =
      tensor({4, 3}, {-inf, 0, 0, -1e5, -1e5, -inf, 0, -200, -inf, -inf, -inf, -inf});
  expect_result("LogSoftmax", {{{"x", x}}}, {4, 3},
                {-inf, -ln2, -ln2, -ln2, -ln2, -inf, 0, -200, -inf, nan, nan, nan});
}

TEST(LogSoftmax, KeepsALogProbabilityCloseToZero) {
  const HostTensor y = run("LogSoftmax", {{{"x", tensor({3}, {-40, 0, -40})}}});
  EXPECT_FLOAT_EQ(y.elements<float>()[1], -2 * std::exp(-40.0F));
}

TEST(LogSoftmax, SpreadsNanAndPositiveInfinityOverTheLine) {
  expect_result("LogSoftmax", {{{"x", tensor({3, 2}, {nan, 1, 1, nan, 1, inf})}}}, {3, 2},
                Values(6, nan));
}

TEST(Pad, CropsFirstAndThenPadsAsNumPyDoes) {
  struct Row {
    const char* mode;
    std::vector<int> pads;
    Values expected;
  };
  for (const Row& row : {Row{"constant", {1, 2}, {0, 1, 2, 3, 0, 0}},
                         {"constant", {-1, 2}, {2, 3, 0, 0}},
                         {"constant", {-4, 2}, {0}},
                         {"edge", {2, 1}, {1, 1, 1, 2, 3, 3}},
                         {"edge", {-2, -1}, {}},
                         {"reflect", {4, 0}, {1, 2, 3, 2, 1, 2, 3}},
                         {"reflect", {-1, 3}, {2, 3, 2, 3, 2}},
                         {"reflect", {2, -2}, {1, 1, 1}},
                         {"wrap", {4, 0}, {3, 1, 2, 3, 1, 2, 3}},
                         {"wrap", {3, -1}, {2, 1, 2, 1, 2}}}) {
    SCOPED_TRACE(row.mode + ::testing::PrintToString(row.pads));
    expect_result("Pad",
                  {{{"data", tensor({3}, {1, 2, 3})}}, {{"mode", row.mode}, {"pads", row.pads}}},
                  {std::ssize(row.expected)}, row.expected);
  }
}

TEST(Pad, TakesAConstantAndAxes) {
  const Tensors inputs{{"data", tensor({2, 2}, {1, 2, 3, 4}, DType::int8)},
                       {"constant_value", tensor({}, {-9}, DType::int8)}};
  expect_result("Pad", {inputs, {{"pads", {1, 0, 0, 1}}}}, {3, 3},
                {-9, -9, -9, 1, 2, -9, 3, 4, -9});
  expect_result("Pad", {inputs, {{"pads", {1, 0, 0, -1}}, {"axes", {-1, 0}}}}, {1, 3}, {-9, 1, 2});
}

TEST(Pad, HandlesScalarsEmptyInputsAndWideIntegers) {
  expect_result("Pad", {{{"data", tensor({}, {5})}}, {{"pads", std::vector<int>{}}}}, {}, {5});
  expect_result("Pad", {{{"data", tensor({0}, {})}}, {{"pads", {1, 1}}}}, {2}, {0, 0});

  constexpr std::int64_t odd = (std::int64_t{1} << 60) + 1;
  const Call call{{{"data", HostTensor({1}, std::vector{odd})}}, {{"pads", {0, 1}}}};
  EXPECT_THAT(to_integers(run("Pad", call)), ::testing::ElementsAre(odd, 0));
}

TEST(MaxUnpool, TheLastIndexWinsAndOneOutOfRangeWritesNothing) {
  const Call call{{{"x", tensor({1, 2, 3}, {1, 2, 3, 4, 5, 6})},
                   {"indices", tensor({1, 2, 3}, {1, 1, -1, 9, 10, 0x1p32}, DType::int64)}},
                  {{"kernel_shape", {2}}, {"strides", {2}}, {"pads", {1, 0}}}};
  expect_result("MaxUnpool", call, {1, 2, 5}, {0, 2, 0, 0, 0, 0, 0, 0, 0, 4});
}

TEST(MaxUnpool, IndexesTheWholeOfOutputShape) {
  const Call call{{{"x", tensor({1, 1, 2, 2}, {5, 6, 7, 8})},
                   {"indices", tensor({1, 1, 2, 2}, {5, 7, 13, 15}, DType::uint32)},
                   {"output_shape", tensor({4}, {1, 1, 5, 5}, DType::uint32)}},
                  {{"kernel_shape", {2, 2}}, {"strides", {2, 2}}}};
  expect_result("MaxUnpool", call, {1, 1, 5, 5},
                {0, 0, 0, 0, 0, 5, 0, 6, 0, 0, 0, 0, 0, 7, 0, 8, 0, 0, 0, 0, 0, 0, 0, 0, 0});
}

TEST(Reference, RefusesWhatOnnxDoesNotAllow) {
  struct Row {
    const char* name;
    Call call;
    const char* message;
  };
  const HostTensor row = tensor({2}, {1, 2});
  const HostTensor cube = tensor({1, 1, 1}, {0});
  const HostTensor index = tensor({1, 1, 1}, {0}, DType::int64);
  for (const Row& bad : {
           Row{"GlobalMaxPool", {}, "input x is missing"},
           {"GlobalMaxPool", {{{"x", row}}}, "rank must be at least 3"},
           {"GlobalAveragePool", {{{"x", index}}}, "x is int64"},
           {"LogSoftmax", {{{"x", row}}, {{"axis", 1}}}, "axis 1 is out of range"},
           {"LogSoftmax", {{{"x", row}}, {{"axis", 0.5}}}, "expected an integer"},
           {"Pad", {{{"data", row}}}, "pads is missing"},
           {"Pad", {{{"data", row}}, {{"pads", {1}}}}, "has 1 values, but needs 2"},
           {"Pad", {{{"data", row}}, {{"pads", {-2, -1}}}}, "negative size"},
           {"Pad", {{{"data", row}}, {{"pads", {0, 0}}, {"mode", "mirror"}}}, "\"mirror\""},
           {"Pad", {{{"data", row}}, {{"pads", {-2, 1}}, {"mode", "edge"}}}, "no elements left"},
           {"Pad", {{{"data", row}}, {{"pads", {0, 0, 0, 0}}, {"axes", {0, -1}}}}, "twice"},
           {"Pad", {{{"data", row}, {"constant_value", row}}, {{"pads", {0, 0}}}}, "one float32"},
           {"MaxUnpool", {{{"x", cube}, {"indices", row}}}, "indices has shape [2]"},
           {"MaxUnpool", {{{"x", cube}, {"indices", index}}}, "kernel_shape is missing"},
       }) {
    EXPECT_THAT(testing::error_message([&] { return run(bad.name, bad.call); }),
                ::testing::HasSubstr(bad.message));
  }
}

}  // namespace
}  // namespace wgk::reference
