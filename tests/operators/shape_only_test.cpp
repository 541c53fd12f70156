#include <gmock/gmock.h>

#include "core/shape.h"
#include "operators/operator_test.h"
#include "package/package.h"
#include "plan/planner.h"
#include "reference/reference.h"
#include "support/error_message.h"

namespace wgk::testing {
namespace {

HostTensor int64_list(const Shape& values) {
  return {Shape{std::ssize(values)}, values};
}

/// Up to rank 8, with many axes of size 1.
Shape draw_sparse_shape(Draws& draws) {
  Shape shape(draws.between(0, 8));
  for (std::int64_t& size : shape) size = draws.one_of<std::int64_t>({1, 1, 1, 1, 2, 3, 4});
  if (!shape.empty()) shape[draws.between(0, std::ssize(shape) - 1)] = draws.size(300) - 1;
  return shape;
}

TEST(ShapeOnly, MatchesTheReferenceOnRandomShapes) {
  Draws draws(5);
  std::vector<DType> dtypes = float_types();
  dtypes.insert(dtypes.end(), {DType::int64, DType::int8, DType::boolean});
  for (int round = 0; round < rounds(16); ++round) {
    const Shape shape = draw_sparse_shape(draws);
    const std::int64_t rank = std::ssize(shape);
    const HostTensor data = draws.values(draws.one_of(dtypes), shape);
    SCOPED_TRACE(format_shape(shape));

    Shape unit_axes;
    for (std::int64_t axis = rank - 1; axis >= 0; --axis) {
      if (shape[axis] != 1 || draws.between(0, 1) == 0) continue;
      unit_axes.push_back(axis - rank * draws.between(0, 1));
    }
    const Shape new_axes{-1, draws.between(0, rank)};
    const Shape target = rank > 0 && shape[0] > 0 ? Shape{0, -1, 1} : Shape{1, -1};

    expect_reference_output(
        {"Identity", {{"x", data}}, {}, {{"BUSY_THREADS", draws.one_of<int>({1, 1 << 18})}}});
    expect_reference_output({"Flatten", {{"input", data}}, {{"axis", draws.between(-rank, rank)}}});
    expect_reference_output({"Reshape", {{"data", data}, {"shape", int64_list(target)}}});
    expect_reference_output({"Squeeze", {{"data", data}}});
    expect_reference_output({"Squeeze", {{"data", data}, {"axes", int64_list(unit_axes)}}});
    expect_reference_output({"Unsqueeze", {{"data", data}, {"axes", int64_list(new_axes)}}});
    expect_reference_output({"Size", {{"data", data}}});
    expect_reference_output({"Shape",
                             {{"data", data}},
                             {{"start", draws.between(-10, 4)}, {"end", draws.between(-4, 10)}}});
  }
}

TEST(ShapeOnly, CopiesWithMoreThan65535Workgroups) {
  const HostTensor x = Draws(1).values(DType::float32, {65537, 3});
  expect_output({"Identity", {{"x", x}}, {}, {{"WORKGROUP_SIZE", 2}}}, x);
}

TEST(ShapeOnly, CopiesATensorOverTheBindingLimitInPieces) {
  plan::DeviceProfile small = device().profile();
  small.limits.max_storage_buffer_binding_size = 4096;
  for (const DType dtype : float_types()) {
    const HostTensor x = Draws(2).values(dtype, {5, 1001});
    expect_output({"Identity", {{"x", x}}}, x, small);
    expect_output({"Dropout", {{"x", x}}}, x, small);
  }
}

TEST(ShapeOnly, RefusesSizesAndAxesThatDoNotFit) {
  struct Row {
    std::string op;
    Shape shape;
    Shape list;
    std::string complaint;
  };
  for (const Row& row : std::vector<Row>{{"Reshape", {2, 3}, {4, -1}, "same number of elements"},
                                         {"Reshape", {2, 3}, {5}, "same number of elements"},
                                         {"Reshape", {2, 3}, {}, "same number of elements"},
                                         {"Reshape", {2, 3}, {-1, -1}, "only one size"},
                                         {"Reshape", {2, 3}, {-2, 3}, "only one size"},
                                         {"Reshape", {6}, {6, 0}, "a 0 keeps the size"},
                                         {"Reshape", {0, 3}, {0, -1}, "could be any size"},
                                         {"Squeeze", {1, 3}, {1}, "only an axis of size 1"},
                                         {"Squeeze", {0}, {0}, "only an axis of size 1"},
                                         {"Squeeze", {1, 3}, {0, -2}, "distinct axes"},
                                         {"Squeeze", {}, {0}, "distinct axes"},
                                         {"Unsqueeze", {3}, {2}, "from -2 to 1"},
                                         {"Unsqueeze", {3}, {0, -3}, "distinct axes"}}) {
    const plan::InputSpec list{DType::int64,
                               {std::ssize(row.list)},
                               std::vector<double>(row.list.begin(), row.list.end())};
    const plan::Request request{
        .inputs = {{"data", {.shape = row.shape}}, {row.op == "Reshape" ? "shape" : "axes", list}}};
    EXPECT_THAT(error_message([&] {
                  return plan::make_plan(*package::find_builtin(row.op), request,
                                         plan::simulated_device("full"));
                }),
                ::testing::HasSubstr(row.complaint))
        << row.op << " of " << format_shape(row.shape) << " by " << format_shape(row.list);
  }
}

TEST(Dropout, MatchesTheReferenceAroundTheEndsOfItsBlocks) {
  Draws draws(7);
  for (const DType dtype : float_types()) {
    for (const std::int64_t count : {0, 1, 311, 313, 9984, 9985, 50001}) {
      const OperatorCall call{"Dropout",
                              {{"x", draws.values(dtype, {count})}},
                              {{"training_mode", 1},
                               {"ratio", draws.one_of<double>({0.1, 0.5, 0.9})},
                               {"seed", draws.between(-99, 99)}}};
      const auto compute = reference::find("ai.onnx.Dropout");
      expect_output(call, compute({call.inputs, call.attrs}).at("y"));
    }
  }
}

}  // namespace
}  // namespace wgk::testing
