// An application with a WebGPU device, a buffer and a command encoder of its own has wgk record a
// Relu, then copies the result back into its buffer.
#include <array>
#include <iostream>
#include <optional>

#include <wgk/interop.h>
#include <wgk/wgk.h>

namespace {

template <typename Status, typename Handle>
void keep(Status /*status*/, Handle handle, WGPUStringView /*message*/, void* place,
          void* /*unused*/) {
  *static_cast<Handle*>(place) = handle;
}

}  // namespace

int main() try {
  const auto at_once = WGPUCallbackMode_AllowSpontaneous;  // As wgpu-native takes it.
  WGPUAdapter adapter = nullptr;
  WGPUDevice device = nullptr;
  wgpuInstanceRequestAdapter(
      wgpuCreateInstance(nullptr), nullptr,
      {.mode = at_once, .callback = keep, .userdata1 = static_cast<void*>(&adapter)});
  if (adapter == nullptr) throw std::runtime_error("there is no adapter");
  wgpuAdapterRequestDevice(
      adapter, nullptr,
      {.mode = at_once, .callback = keep, .userdata1 = static_cast<void*>(&device)});
  const wgk::Device gpu = wgk::interop::borrow_device(adapter, device);

  const std::array<float, 4> values{-1, 2, -3, 4};
  const WGPUBufferDescriptor descriptor{
      .usage = WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst,
      .size = sizeof values};
  WGPUBuffer buffer = wgpuDeviceCreateBuffer(device, &descriptor);
  WGPUQueue queue = wgpuDeviceGetQueue(device);
  wgpuQueueWriteBuffer(queue, buffer, 0, values.data(), sizeof values);

  const wgk::Tensor x = wgk::interop::borrow_buffer(gpu, buffer, wgk::DType::float32, {4});
  const wgk::Kernel relu = gpu.kernel("Relu");
  std::optional<wgk::Tensor> y;
  WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(device, nullptr);
  const auto recorded = wgk::interop::record(gpu, encoder, [&] { y = relu({{"x", x}}).at("y"); });

  const auto [result, offset, size] = wgk::interop::buffer_of(*y);
  wgpuCommandEncoderCopyBufferToBuffer(encoder, result, offset, buffer, 0, size);
  WGPUCommandBuffer commands = wgpuCommandEncoderFinish(encoder, nullptr);
  wgpuQueueSubmit(queue, 1, &commands);
  for (const float value : x.to_vector<float>()) std::cout << value << '\n';
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
