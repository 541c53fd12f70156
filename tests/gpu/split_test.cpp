#include <random>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/elements.h"
#include "core/shape.h"
#include "gpu/context.h"
#include "plan/planner.h"
#include "support/test_package.h"

namespace wgk::plan {
namespace {

constexpr std::uint64_t binding_bytes = 1024;

/// Adds x to y and to total, through scratch. Both y and the scratch must start as zeros.
package::PackagePtr accumulating_package() {
  return testing::test_package(
      R"j({"inputs": {"x": {"dtype": "T"}, "total": {"dtype": "T"}},
        "outputs": {"y": {"dtype": "T", "shape": "shapes.x"}, "total": {"dtype": "T"}},
        "attributes": {"axes": {}},
        "variants": [{
          "intermediates": [{"id": "sum", "dtype": "T", "shape": "shapes.x", "zeroInit": true}],
          "passes": [{"shader": "a.jinja", "dispatch": {"workgroups": "numel(shapes.x)"},
                      "bindings": ["x", "y", "total", "sum"]}]}]})j",
      {{"wgk.json", R"({"version": 1,
          "split": {"ports": ["x", "y", "total"], "independent": "axis in attrs.axes"}})"},
       {"a.jinja", R"({{ env.wgsl.resourceDeclarations }}
          @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) {
            sum[id.x] += x[id.x];
            y[id.x] += sum[id.x];
            total[id.x] += x[id.x];
          })"}});
}

class SplitCall : public ::testing::Test {
 protected:
  void expect_right(DType dtype, const Shape& shape, const std::vector<int>& axes) {
    SCOPED_TRACE(std::string(to_string(dtype)) + format_shape(shape) + " along " +
                 ::testing::PrintToString(axes));
    DeviceProfile device = context_.profile();
    device.limits.max_storage_buffer_binding_size = binding_bytes;
    device.limits.min_storage_buffer_offset_alignment = 256;
    const Plan plan = make_plan(*package_,
                                {.inputs = {{"x", {dtype, shape}}, {"total", {dtype, shape}}},
                                 .options = {.attrs = {{"axes", axes}}}},
                                device);
    EXPECT_GT(plan.piece_count, 1);
    for (const Pass& pass : plan.passes) {
      for (const Binding& binding : pass.bindings) {
        ASSERT_LE(binding.size_bytes, binding_bytes);
        ASSERT_EQ(binding.offset_bytes % 256, 0);
      }
    }

    HostTensor tensor(dtype, shape);
    std::vector<double> x(tensor.element_count());
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = static_cast<double>(i % 1021 + 1);
    write_elements(tensor, 0, x);
    std::vector<gpu::BufferView> buffers;  // x, total, y
    for (int i = 0; i < 3; ++i) {
      context_.write(buffers.emplace_back(context_.allocate(plan.slots[0].size_bytes)),
                     tensor.bytes());
    }
    context_.run(*context_.prepare(plan), buffers);

    for (const auto& [slot, factor] : {std::pair(1, 2), std::pair(2, 1)}) {
      std::vector<double> got(x.size());
      context_.read(buffers[slot], tensor.bytes());
      read_elements(tensor, 0, got);
      for (std::size_t i = 0; i < x.size(); ++i) {
        ASSERT_EQ(got[i], factor * x[i]) << plan.slots[slot].name << "[" << i << "]";
      }
    }
  }

  gpu::Context context_;
  package::PackagePtr package_ = accumulating_package();
};

TEST_F(SplitCall, GivesEveryElementWhereverThePiecesLie) {
  expect_right(DType::float32, {16, 64}, {0});            // Bound in place.
  expect_right(DType::float32, {5, 255}, {0});            // Unaligned, and nearly the limit.
  expect_right(DType::float32, {40, 33}, {1});            // Strided.
  expect_right(DType::float32, {3, 700}, {0, 1});         // One slice is still too large.
  expect_right(DType::float32, {3, 2, 5, 4, 7}, {1, 3});  // Two strides.
  if (!context_.profile().features.contains("shader-f16")) GTEST_SKIP() << "no float16";
  expect_right(DType::float16, {7, 301}, {0});
  expect_right(DType::float16, {101, 13}, {1});

  std::mt19937 random(1);
  const auto size = [&](unsigned most) { return static_cast<std::int64_t>(2 + random() % most); };
  for (int round = 0; round < 12; ++round) {
    const Shape shape{size(4), size(4), size(4), 64 + size(60)};
    const DType dtype = round % 2 == 0 ? DType::float16 : DType::float32;
    expect_right(dtype, shape, {static_cast<int>(random() % 3), 3});
  }
}

}  // namespace
}  // namespace wgk::plan
