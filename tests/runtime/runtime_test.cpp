#include <atomic>
#include <numeric>
#include <thread>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "runtime/session.h"
#include "support/error_message.h"
#include "wgk/wgk.h"

namespace wgk {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using testing::error_message;
using ::testing::HasSubstr;

HostTensor floats(Shape shape, const std::vector<float>& values) {
  return {std::move(shape), values};
}

HostTensor integers(Shape shape, const std::vector<std::int64_t>& values) {
  return {std::move(shape), values};
}

std::shared_ptr<runtime::Session> open_session() {
  return std::make_shared<runtime::Session>(DeviceOptions{.use_tuning = false},
                                            gpu::ContextOptions{});
}

/// A package whose one pass runs `body` once, with the given ports bound in order.
package::PackagePtr tiny_package(const std::string& ports, const std::string& bindings,
                                 const std::string& body) {
  return package::open_source(package::memory_source(
      "tiny",
      {{"manifest.json",
        R"({"domain": "my", "name": "Tiny", )" + ports +
            R"(, "variants": [{"passes": [{"shader": "s.jinja", "dispatch": {"x": 1}, "bindings": )" +
            bindings + "}]}]}"},
       {"s.jinja", "{{ env.wgsl.resourceDeclarations }}\n@compute @workgroup_size(1) fn main() {" +
                       body + "}"}}));
}

TEST(Kernel, ChainsCallsOnTheGpu) {
  const Device gpu;
  const Tensor padded = gpu.kernel("Pad")({{"data", floats({1, 1, 2}, {-3, -5})}},
                                          {.attrs = {{"pads", {0, 0, 0, 0, 0, 2}}}})
                            .at("output");
  const Tensor mean = gpu.kernel("ai.onnx.GlobalAveragePool")({{"x", padded}}).at("y");

  EXPECT_THAT(mean.shape(), ElementsAre(1, 1, 1));
  EXPECT_THAT(mean.to_vector<float>(), ElementsAre(-2));
}

TEST(Kernel, TellsCallsApartByEverythingThatShapesThePlan) {
  const Kernel pad = Device().kernel("Pad");
  const auto padded = [&](const Attributes& attrs) {
    return pad({{"data", floats({3}, {1, 2, 3})}}, {.attrs = attrs})
        .at("output")
        .to_vector<float>();
  };
  EXPECT_THAT(padded({{"pads", {1, 0}}}), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(padded({{"pads", {0, 1}}}), ElementsAre(1, 2, 3, 0));
  EXPECT_THAT(padded({{"pads", {0, 1}}, {"mode", "edge"}}), ElementsAre(1, 2, 3, 3));
}

TEST(Kernel, TellsTensorAttributesApart) {
  const Kernel constant = Device().kernel("Constant");
  for (const float value : {1.5F, 2.5F}) {
    const Attribute tensor = Attribute::object(
        {{"dtype", "float32"}, {"shape", Shape{1}}, {"values", std::vector{value}}});
    const CallOptions options{.attrs = {{"value", tensor}},
                              .outputs = {{"output", {Shape{1}, DType::float32}}}};
    EXPECT_THAT(constant({}, options).at("output").to_vector<float>(), ElementsAre(value));
  }
}

TEST(Kernel, ReadsAShapeAndNarrowsIndicesFromTensorsOnTheGpu) {
  const Device gpu;
  const Kernel unpool = gpu.kernel("MaxUnpool");
  const auto unpooled = [&](std::int64_t index, std::int64_t size) {
    return unpool({{"x", floats({1, 1, 1}, {7})},
                   {"indices", gpu.upload(integers({1, 1, 1}, {index}))},
                   {"output_shape", gpu.upload(integers({3}, {1, 1, size}))}},
                  {.attrs = {{"kernel_shape", {2}}}})
        .at("output")
        .to_vector<float>();
  };
  EXPECT_THAT(unpooled(1, 2), ElementsAre(0, 7));
  EXPECT_THAT(unpooled(1, 3), ElementsAre(0, 7, 0));
  EXPECT_THAT(error_message([&] { return unpooled((std::int64_t{1} << 32) + 1, 3); }),
              HasSubstr("ai.onnx.MaxUnpool: indices: element 0 is 4294967297"));
  EXPECT_THAT(error_message([&] { return unpooled(-1, 3); }), HasSubstr("element 0 is -1"));
}

TEST(Kernel, CreatesNothingWhenACallIsRepeated) {
  const auto session = open_session();
  const Kernel pool = session->kernel(package::find_builtin("GlobalMaxPool"));
  const HostTensor x = floats({1, 1, 20000}, std::vector<float>(20000, 2));
  const auto call = [&] {
    return pool({{"x", x}}, {.variant = "split"}).at("y").to_vector<float>();
  };
  for (int warm_up = 0; warm_up < 4; ++warm_up) call();

  const gpu::Counters before = session->context().counters();
  for (int repeat = 0; repeat < 200; ++repeat) ASSERT_THAT(call(), ElementsAre(2));
  const gpu::Counters after = session->context().counters();

  EXPECT_EQ(after.pipelines_compiled, before.pipelines_compiled);
  EXPECT_EQ(after.buffers_created, before.buffers_created);
  EXPECT_EQ(after.bind_groups_created, before.bind_groups_created);
  EXPECT_EQ(after.live_bytes, 0U);
}

TEST(Kernel, NeedsNoNewPipelineForANearbyShape) {
  const auto session = open_session();
  const Kernel pad = session->kernel(package::find_builtin("Pad"));
  for (const std::int64_t length : {5, 6, 90}) {
    static_cast<void>(pad({{"data", floats({length, 8}, std::vector<float>(8 * length))}},
                          {.attrs = {{"pads", {0, 0, 3, 0}}}}));
  }
  EXPECT_EQ(session->context().counters().pipelines_compiled, 1U);
}

TEST(Kernel, ChangesAnInPlaceTensor) {
  const auto session = open_session();
  const Kernel add = session->kernel(tiny_package(
      R"("inputs": {"sum": {"dtype": "float32"}, "x": {"dtype": "float32"}}, "outputs": {"sum": {"dtype": "float32"}})",
      R"(["sum", "x"])", "sum[0] += x[0];"));
  const Tensor sum = session->upload(floats({1}, {1}));

  EXPECT_THAT(add({{"sum", sum}, {"x", floats({1}, {2})}}).at("sum").to_vector<float>(),
              ElementsAre(3));
  EXPECT_THAT(sum.to_vector<float>(), ElementsAre(3));
  EXPECT_THAT(error_message([&] { return add({{"sum", sum}, {"x", sum}}); }),
              HasSubstr("sum is written, so it cannot be the same tensor as x"));
}

TEST(Kernel, PacksSaturatesAndWidensAsItsPortsSay) {
  const auto session = open_session();
  const Kernel kernel = session->kernel(tiny_package(
      R"("inputs": {"bytes": {"dtype": "uint8", "layout": "packed"},
                    "wide": {"dtype": "int64", "storage": "int32", "narrowing": "saturating"}},
         "outputs": {"y": {"dtype": "int64", "storage": "int32", "shape": [3]}})",
      R"(["bytes", "wide", "y"])", "y[0] = i32(bytes[0]); y[1] = i32(bytes[1]); y[2] = wide[0];"));
  const HostTensor bytes({5}, std::vector<std::uint8_t>{1, 2, 3, 4, 5});
  const HostTensor wide = integers({1}, {-(std::int64_t{1} << 40)});

  for (const Inputs& inputs :
       {Inputs{{"bytes", bytes}, {"wide", wide}},
        Inputs{{"bytes", session->upload(bytes)}, {"wide", session->upload(wide)}}}) {
    EXPECT_THAT(kernel(inputs).at("y").to_vector<std::int64_t>(),
                ElementsAre(0x04030201, 5, -2147483648LL));
  }
}

TEST(Device, ServesSeveralThreadsAtOnce) {
  const Device gpu;
  const Kernel pool = gpu.kernel("GlobalMaxPool");
  std::atomic<int> right = 0;
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      for (int call = 0; call < 50; ++call) {
        std::vector<float> plane(10 + call % 5 + 20 * thread, -1);
        plane[3] = static_cast<float>(100 * thread + call);
        const Tensor x = gpu.upload(floats({1, 1, std::ssize(plane)}, plane));
        if (pool({{"x", x}}).at("y").to_vector<float>().at(0) == plane[3]) ++right;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(right, 200);
}

TEST(Device, LivesAsLongAsItsTensors) {
  const Tensor tensor = Device().upload({{3}, std::vector<std::int8_t>{-128, 0, 127}});
  EXPECT_THAT(tensor.to_vector<std::int8_t>(), ElementsAre(-128, 0, 127));
}

TEST(Device, RefusesAnotherDevicesTensor) {
  const Tensor foreign = Device().upload(floats({1}, {0}));
  EXPECT_THAT(error_message([&] { return Device().kernel("LogSoftmax")({{"x", foreign}}); }),
              HasSubstr("x: the tensor is on another Device"));
}

TEST(Tensor, CopiesOnlyIntoItsOwnShapeAndDtype) {
  const Tensor tensor = Device().upload(floats({2}, {4, 4}));
  HostTensor right(DType::float32, {2});
  HostTensor wrong(DType::float32, {1});
  tensor.copy_to(right);
  EXPECT_THAT(right.elements<float>(), Each(4));
  EXPECT_THAT(error_message([&] { tensor.copy_to(wrong); }), HasSubstr("of shape [1]"));
}

}  // namespace
}  // namespace wgk
