#include "wgk/interop.h"

#include <array>
#include <fstream>
#include <optional>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "gpu/adapters.h"
#include "gpu/native.h"
#include "runtime/session.h"
#include "session/graph_maker.h"
#include "support/error_message.h"
#include "support/temporary_folder.h"
#include "wgk/wgk.h"

namespace wgk {
namespace {

using ::testing::ElementsAre;
using testing::error_message;
using ::testing::HasSubstr;

constexpr WGPUBufferUsage any_usage =
    WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst;

/// An application with a plain device: no optional feature, and WebGPU's default limits.
class Interop : public ::testing::Test {
 protected:
  void SetUp() override {
    const auto on_error = [](const WGPUDevice*, WGPUErrorType, WGPUStringView message, void*,
                             void*) { ADD_FAILURE() << gpu::from_webgpu(message); };
    const auto on_device = [](WGPURequestDeviceStatus, WGPUDevice made, WGPUStringView, void* place,
                              void*) { static_cast<gpu::Handle<WGPUDevice>*>(place)->reset(made); };
    gpu::native::request_device(
        adapter.get(),
        {.deviceLostCallbackInfo = {.mode = WGPUCallbackMode_AllowSpontaneous},
         .uncapturedErrorCallbackInfo = {.callback = on_error}},
        {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_device, .userdata1 = &device});
    queue.reset(wgpuDeviceGetQueue(device.get()));
    encoder.reset(wgpuDeviceCreateCommandEncoder(device.get(), nullptr));
    borrowed = interop::borrow_device(adapter.get(), device.get());
  }

  [[nodiscard]] gpu::Handle<WGPUBuffer> make_buffer(WGPUBufferUsage usage = any_usage) const {
    const WGPUBufferDescriptor descriptor{.usage = usage, .size = 1024};
    return gpu::Handle<WGPUBuffer>(wgpuDeviceCreateBuffer(device.get(), &descriptor));
  }

  template <typename T>
  void write(WGPUBuffer buffer, std::uint64_t offset, const std::vector<T>& values) const {
    wgpuQueueWriteBuffer(queue.get(), buffer, offset, values.data(), values.size() * sizeof(T));
  }

  void submit() const {
    const gpu::Handle<WGPUCommandBuffer> commands(wgpuCommandEncoderFinish(encoder.get(), nullptr));
    gpu::native::submit(queue.get(), commands.get());
  }

  [[nodiscard]] Tensor negated(const Inputs::mapped_type& x) const {
    return borrowed->kernel("Neg")({{"x", x}}).at("y");
  }

  gpu::Handle<WGPUAdapter> adapter = gpu::choose_adapter("").handle;
  gpu::Handle<WGPUDevice> device;
  gpu::Handle<WGPUQueue> queue;
  gpu::Handle<WGPUCommandEncoder> encoder;
  std::optional<Device> borrowed;
};

TEST_F(Interop, PlansForTheDeviceAndNotForItsAdapter) {
  const plan::DeviceProfile& profile = runtime::Session::of(*borrowed)->context().profile();

  EXPECT_THAT(profile.features, ::testing::IsEmpty());
  EXPECT_EQ(profile.limits.max_compute_invocations_per_workgroup, 256U);
}

TEST_F(Interop, SeesWhatTheApplicationWritesBetweenCalls) {
  const auto buffer = make_buffer();
  const Tensor x = interop::borrow_buffer(*borrowed, buffer.get(), DType::float32, {2}, 256);

  write<float>(buffer.get(), 256, {1, 2});
  EXPECT_THAT(negated(x).to_vector<float>(), ElementsAre(-1, -2));
  write<float>(buffer.get(), 256, {3, 4});
  EXPECT_THAT(negated(x).to_vector<float>(), ElementsAre(-3, -4));
}

TEST_F(Interop, RecordedWorkRunsAtItsPlaceAmongTheApplicationsCommands) {
  const auto source = make_buffer();
  const auto input = make_buffer();
  const auto output = make_buffer();
  write<float>(source.get(), 0, {1, 2});
  const Tensor x = interop::borrow_buffer(*borrowed, input.get(), DType::float32, {2});
  const HostTensor ten({1}, std::vector<float>{10});
  std::optional<Tensor> y;

  wgpuCommandEncoderCopyBufferToBuffer(encoder.get(), source.get(), 0, input.get(), 0, 8);
  const auto recorded = interop::record(*borrowed, encoder.get(), [&] {
    y = borrowed->kernel("Add")({{"a", negated(x)}, {"b", ten}}).at("c");
  });
  const auto [result, offset, size] = interop::buffer_of(*y);
  wgpuCommandEncoderCopyBufferToBuffer(encoder.get(), result, offset, output.get(), 0, size);
  // These would take the buffers of the recorded work's temporaries, if those were free.
  const std::array others{borrowed->upload(HostTensor({2}, std::vector<float>{7, 7})),
                          borrowed->upload(HostTensor({2}, std::vector<float>{7, 7}))};
  borrowed->wait();
  submit();

  const Tensor copied = interop::borrow_buffer(*borrowed, output.get(), DType::float32, {2});
  EXPECT_THAT(copied.to_vector<float>(), ElementsAre(9, 8));
  for (const Tensor& other : others) EXPECT_THAT(other.to_vector<float>(), ElementsAre(7, 7));
}

TEST_F(Interop, RecordsAModelsFirstRunAndTheNext) {
  constexpr std::int64_t size = 8192;  // Too large for the host to fold.
  model::testing::GraphMaker g;
  const std::string x = g.input("x");
  const std::string ones = g("Exp", {g("ConstantOfShape", {g("Shape", {x})})});
  g.output("y", g("ReduceSum",
                  {g("Add", {g("CumSum", {ones, g.constant(model::testing::scalar(0))}), x})}));
  const Model summed(std::make_shared<model::Engine>(runtime::Session::of(*borrowed),
                                                     model::check_graph("m", g.graph)));
  std::vector<Tensor> sums;

  const auto recorded = interop::record(*borrowed, encoder.get(), [&] {
    for (const float value : {-4096.F, -4097.F}) {
      sums.push_back(summed.run({{"x", HostTensor({size}, std::vector(size, value))}}).at("y"));
    }
  });
  submit();

  // 1 + 2 + ... + 8192 is 8192 * 4096.5.
  EXPECT_THAT(sums[0].to_vector<float>(), ElementsAre(4096));
  EXPECT_THAT(sums[1].to_vector<float>(), ElementsAre(-4096));
}

TEST_F(Interop, KeepsTheLargeInputsOfRecordedRunsApart) {
  constexpr std::int64_t size = 1 << 20;  // Such an input shares its buffer with other tensors.
  model::testing::GraphMaker g;
  g.output("y", g("ReduceSum", {g("Neg", {g.input("x")})}));
  const Model summed(std::make_shared<model::Engine>(runtime::Session::of(*borrowed),
                                                     model::check_graph("m", g.graph)));
  std::vector<Tensor> sums;

  const auto recorded = interop::record(*borrowed, encoder.get(), [&] {
    for (const float value : {1.F, 2.F}) {
      sums.push_back(summed.run({{"x", HostTensor({size}, std::vector(size, value))}}).at("y"));
    }
  });
  submit();

  EXPECT_THAT(sums[0].to_vector<float>(), ElementsAre(-size));
  EXPECT_THAT(sums[1].to_vector<float>(), ElementsAre(-2 * size));
}

TEST_F(Interop, RefusesToReadOrWaitWhileRecordingAndRecovers) {
  const HostTensor x({1}, std::vector<float>{1});
  const auto recording = [&](const std::function<void()>& work) {
    return error_message([&] { std::ignore = interop::record(*borrowed, encoder.get(), work); });
  };

  EXPECT_THAT(recording([&] { std::ignore = negated(x).to_host(); }), HasSubstr("cannot read"));
  EXPECT_THAT(recording([&] { borrowed->wait(); }), HasSubstr("cannot wait"));
  EXPECT_THAT(recording([&] { std::ignore = interop::record(*borrowed, encoder.get(), [] {}); }),
              HasSubstr("already recording"));
  EXPECT_THAT(negated(x).to_vector<float>(), ElementsAre(-1));
}

TEST_F(Interop, RefusesABufferThatNoKernelCouldBind) {
  const auto borrowing = [&](WGPUBuffer buffer, std::int64_t count, std::uint64_t offset) {
    return error_message([&] {
      std::ignore = interop::borrow_buffer(*borrowed, buffer, DType::float32, {count}, offset);
    });
  };

  EXPECT_THAT(borrowing(nullptr, 1, 0), HasSubstr("null"));
  EXPECT_THAT(borrowing(make_buffer(WGPUBufferUsage_Storage).get(), 1, 0), HasSubstr("CopySrc"));
  EXPECT_THAT(borrowing(make_buffer().get(), 1, 4), HasSubstr("multiple of 256"));
  EXPECT_THAT(borrowing(make_buffer().get(), 193, 256), HasSubstr("needs 772 bytes"));
  EXPECT_THAT(borrowing(make_buffer().get(), 1, 2048), HasSubstr("the buffer has 1024"));
}

TEST_F(Interop, KeepsItsErrorsFromTheApplication) {
  const testing::TemporaryFolder folder;
  std::ofstream(folder.path() / "double.wgsl.jinja") << "this is no shader";
  const Kernel broken = borrowed->kernel("tests/support/test.Double", {.templates = folder.path()});

  EXPECT_THAT(error_message([&] { broken({{"x", HostTensor({2}, std::vector<float>{1, 2})}}); }),
              HasSubstr("double.wgsl.jinja"));
}

}  // namespace
}  // namespace wgk
