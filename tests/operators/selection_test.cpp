#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/dtype.h"
#include "core/elements.h"
#include "core/shape.h"
#include "harness/every_variant.h"
#include "lang/attributes.h"
#include "lang/json.h"
#include "operators/operator_test.h"
#include "package/package.h"
#include "reference/reference.h"
#include "support/error_message.h"
#include "wgk/wgk.h"

namespace wgk::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Expects every output of the reference from every variant, with no shape given. These kernels use
/// no subgroups, so the default limits are the one profile that matters.
void expect_selection(const OperatorCall& call) {
  std::string text = call.op + ' ' + lang::to_json(lang::to_object(call.attrs));
  for (const auto& [port, input] : call.inputs) {
    text += ' ' + std::string(to_string(input.dtype())) + format_shape(input.shape());
  }
  SCOPED_TRACE(text);
  const package::PackagePtr package = package::find_builtin(call.op);
  const cases::Tensors wanted = reference::find(package->id())({call.inputs, call.attrs});
  CallOptions options{.attrs = call.attrs};
  for (const auto& output : wanted) options.outputs[output.first] = {};
  plan::DeviceProfile profile = device().profile();
  profile.limits = {};

  const auto runs = harness::run_every_variant(device(), *package, profile, call.inputs, options);

  ASSERT_FALSE(runs.empty());
  for (const harness::VariantRun& run : runs) {
    for (const auto& [port, want] : wanted) {
      EXPECT_EQ(mismatch(run.outputs.at(port), want), "") << port << " of " << run.variant_id;
    }
  }
}

DType selection_type(Draws& draws) {
  return draws.one_of<DType>({DType::float32, float_types().back(), DType::int32, DType::uint8,
                              DType::int8, DType::int64});
}

/// Drawn from about `spread` values, so that many are equal, and a few special ones.
HostTensor values_with_ties(Draws& draws, DType dtype, const Shape& shape, std::int64_t spread) {
  const bool is_unsigned = dtype == DType::uint8 || dtype == DType::boolean;
  if (host_element_bytes(dtype) == 1) spread = std::min<std::int64_t>(spread, 100);
  std::vector<double> values(element_count(shape));
  for (double& value : values) {
    value = static_cast<double>(draws.between(is_unsigned ? 0 : -spread, spread));
    if (dtype == DType::int64) value *= 0x1p30;
    if (is_floating(dtype) && draws.between(0, 999) == 0) {
      value = draws.one_of<double>({nan, -nan, inf, -inf, -0.0});
    }
  }
  HostTensor result(dtype, shape);
  write_elements(result, 0, values);
  return result;
}

HostTensor uniform_floats(Draws& draws, const Shape& shape, std::int64_t steps) {
  std::vector<float> values(element_count(shape));
  for (float& value : values) value = static_cast<float>(draws.between(0, steps)) / 8;
  return {shape, values};
}

std::vector<std::int64_t> integers_of(const Tensor& output) {
  return to_integers(output.to_host());
}

TEST(TopK, MatchesTheReferenceOnRandomShapes) {
  Draws draws(1);
  for (int round = 0; round < rounds(14); ++round) {
    const std::int64_t length = draws.size(round % 2 == 0 ? 30000 : 1500);
    const Shape shape{draws.size(5), length, round % 3 == 0 ? draws.size(5) : 1};
    const std::int64_t k =
        draws.size(round % 4 == 1 ? length : std::min<std::int64_t>(length, 140));
    expect_selection(
        {"TopK",
         {{"x", values_with_ties(draws, selection_type(draws), shape, draws.size(30000))}},
         {{"k", k}, {"axis", -2}, {"largest", draws.between(0, 1)}}});
  }
}

TEST(TopK, TakesTheLowestIndicesOfALineThatLooksLikePadding) {
  for (const std::int64_t length : {130, 4097}) {
    expect_selection({"TopK", {{"x", tensor({length}, {nan})}}, {{"k", 100}, {"largest", 0}}});
  }
}

TEST(TopK, HoldsAsManyCandidatesAsCanPassTheThreshold) {
  // Every element of one thread beats every element of the next.
  std::vector<double> by_thread(128);
  for (int thread = 0; thread < 128; ++thread) by_thread[thread] = -thread;
  expect_selection({"TopK", {{"x", tensor({8192}, by_thread)}}, {{"k", 56}}});
}

TEST(TopK, TakesMoreLinesThanARowOfWorkgroups) {
  Draws draws(2);
  // A software adapter takes too long over that many workgroups with barriers.
  const std::int64_t lines = device().profile().is_fallback_adapter ? 300 : 65537;
  expect_selection({"TopK", {{"x", draws.values(DType::float32, {lines, 260})}}, {{"k", 2}}});
}

TEST(TopK, CutsACallThatIsTooLargeToBind) {
  Draws draws(3);
  const OperatorCall call{"TopK", {{"x", draws.values(DType::float32, {9, 2000})}}, {{"k", 5}}};
  plan::DeviceProfile small = device().profile();
  small.limits.max_storage_buffer_binding_size = 32 << 10;
  expect_output(call, reference_output(call), small);
}

TEST(NonZero, MatchesTheReferenceOnRandomShapes) {
  Draws draws(4);
  for (int round = 0; round < rounds(8); ++round) {
    Shape shape(round % 8 + 1);
    for (std::int64_t& size : shape) size = draws.size(2);
    shape[draws.between(0, std::ssize(shape) - 1)] = draws.size(16000);
    expect_selection(
        {"NonZero", {{"x", values_with_ties(draws, selection_type(draws), shape, 1)}}});
  }
}

TEST(NonZero, CountsMoreBlocksThanThereAreThreads) {
  expect_selection({"NonZero", {{"x", tensor({257 * 8192 + 1}, {0, 0, 0, 0, 0, 0, 1})}}});
}

TEST(Compress, MatchesTheReferenceOnRandomShapes) {
  Draws draws(5);
  for (int round = 0; round < rounds(10); ++round) {
    const Shape shape{draws.size(4), draws.size(10000), draws.size(8)};
    const std::int64_t length = draws.one_of<std::int64_t>({shape[1], draws.size(20000)});
    OperatorCall call{"Compress",
                      {{"input", values_with_ties(draws, selection_type(draws), shape, 1000)},
                       {"condition", values_with_ties(draws, DType::boolean, {length}, 1)}}};
    if (round % 4 != 0) call.attrs.emplace("axis", draws.one_of<int>({1, 1, -2, 0, -1}));
    expect_selection(call);
  }
}

TEST(Unique, MatchesTheReferenceOnRandomShapes) {
  Draws draws(6);
  for (int round = 0; round < rounds(8); ++round) {
    const Shape shape{draws.size(3), draws.size(9000), draws.size(3)};
    const bool has_axis = round % 4 >= 2;
    const std::int64_t spread = draws.size(has_axis ? 4 : 3000);
    OperatorCall call{"Unique",
                      {{"x", values_with_ties(draws, selection_type(draws), shape, spread)}},
                      {{"sorted", round % 2}}};
    if (has_axis) call.attrs.emplace("axis", 1);
    expect_selection(call);
  }
}

TEST(NonMaxSuppression, MatchesTheReferenceOnRandomBoxes) {
  Draws draws(7);
  for (int round = 0; round < rounds(8); ++round) {
    const std::int64_t batches = draws.size(3);
    const std::int64_t count = round % 2 == 0 ? draws.between(100, 2500) : draws.size(300);
    // On a grid of eighths, so that areas are exact and overlaps often equal the threshold.
    OperatorCall call{
        "NonMaxSuppression",
        {{"boxes", uniform_floats(draws, {batches, count, 4}, draws.one_of<int>({6, 200}))},
         {"scores", uniform_floats(draws, {batches, draws.size(3), count}, 80)},
         {"max_output_boxes_per_class",
          tensor({1}, {draws.one_of<double>({5, 200, 0x1p62})}, DType::int64)},
         {"iou_threshold", tensor({}, {draws.one_of<double>({0, 1.0 / 3, 0.5, 0.8})})}},
        {{"center_point_box", draws.between(0, 1)}}};
    if (round % 3 == 0) call.inputs.emplace("score_threshold", tensor({}, {2}));
    expect_selection(call);
  }
}

TEST(Selection, TakesEmptyTensors) {
  const HostTensor condition = tensor({3}, {1, 0, 1}, DType::boolean);
  for (const Shape& shape : {Shape{0, 3}, Shape{3, 0}}) {
    const HostTensor x(DType::int64, shape);
    expect_selection({"TopK", {{"x", x}}, {{"k", shape[1]}}});
    expect_selection({"NonZero", {{"x", x}}});
    expect_selection({"Compress", {{"input", x}, {"condition", condition}}, {{"axis", 1}}});
    expect_selection({"Unique", {{"x", x}}});
    expect_selection({"Unique", {{"x", x}}, {{"axis", 1}}});
  }
  for (const auto& [count, most] : {std::pair{0, 5.0}, std::pair{2, -1.0}}) {
    expect_selection({"NonMaxSuppression",
                      {{"boxes", tensor({1, count, 4}, {0, 0, 1, 1})},
                       {"scores", tensor({1, 2, count}, {1})},
                       {"max_output_boxes_per_class", tensor({}, {most}, DType::int64)}}});
  }
}

TEST(Selection, NamesWhatIsWrongWithARequest) {
  const Device gpu({.use_tuning = false});
  const HostTensor x = tensor({2, 3}, {1});
  const auto refusal = [&](const char* op, const Inputs& inputs, const CallOptions& options) {
    return error_message([&] { gpu.kernel(op)(inputs, options); });
  };
  EXPECT_THAT(refusal("TopK", {{"x", x}}, {}), HasSubstr("k is missing"));
  EXPECT_THAT(refusal("TopK", {{"x", x}}, {.args = {{"k", 4}}}), HasSubstr("from 0 to 3"));
  EXPECT_THAT(refusal("Unique", {{"x", x}}, {.attrs = {{"axis", 2}}}), HasSubstr("from -2 to 1"));
  EXPECT_THAT(refusal("NonMaxSuppression", {{"boxes", x}, {"scores", x}}, {}),
              HasSubstr("[batches, boxes, 4]"));
  for (const Shape& shape : {Shape{2, 7}, Shape{1, 6}, Shape{6}}) {
    EXPECT_THAT(refusal("NonZero", {{"x", x}}, {.outputs = {{"y", {shape}}}}),
                HasSubstr("[2, 6], or less on axis 1"));
  }
}

TEST(Narrowing, GivesEachCallOfAKernelItsOwnShape) {
  const Device gpu({.use_tuning = false});
  const Kernel non_zero = gpu.kernel("NonZero");

  const Tensor two = non_zero({{"x", tensor({2, 2}, {0, 5, 5, 0})}}).at("y");
  const Tensor none = non_zero({{"x", tensor({2, 2}, {0})}}).at("y");
  const Tensor chained = gpu.kernel("Unique")({{"x", two}}, {.attrs = {{"sorted", 0}}}).at("y");

  EXPECT_EQ(two.shape(), (Shape{2, 2}));
  EXPECT_THAT(integers_of(two), ElementsAre(0, 1, 1, 0));
  EXPECT_EQ(none.to_host().shape(), (Shape{2, 0}));
  EXPECT_THAT(integers_of(chained), ElementsAre(0, 1));
}

TEST(Narrowing, KeepsTheFirstResultsThatFitAGivenShape) {
  const Device gpu({.use_tuning = false});
  const HostTensor x = tensor({2, 2}, {0, 7, 5, 7});

  const Outputs non_zero = gpu.kernel("NonZero")({{"x", x}}, {.outputs = {{"y", {Shape{2, 2}}}}});
  const Outputs unique =
      gpu.kernel("Unique")({{"x", x}}, {.outputs = {{"counts", {}}, {"indices", {Shape{2}}}}});

  EXPECT_THAT(integers_of(non_zero.at("y")), ElementsAre(0, 1, 1, 0));
  EXPECT_THAT(integers_of(unique.at("indices")), ElementsAre(0, 2));
  EXPECT_THAT(integers_of(unique.at("counts")), ElementsAre(1, 1, 2));
}

TEST(Narrowing, TheHarnessRefusesAGivenSizeThatTheKernelDidNotFind) {
  EXPECT_THAT(error_message([] {
                static_cast<void>(harness::run_every_variant(
                    device(), *package::find_builtin("NonZero"), device().profile(),
                    {{"x", tensor({3}, {1, 0, 0})}}, {.outputs = {{"y", {Shape{1, 2}}}}}));
              }),
              HasSubstr("found the size 1 for axis 1, but the given size is 2"));
}

}  // namespace
}  // namespace wgk::testing
