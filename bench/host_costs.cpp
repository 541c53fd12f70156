// Measures what wgk costs the host: a repeated call beside a bare WebGPU dispatch, and transfers
// beside naive ones. Prints a Markdown table.

#include <algorithm>
#include <chrono>
#include <cstring>
#include <functional>
#include <vector>

#include <fmt/format.h>

#include "gpu/buffer_pool.h"
#include "gpu/command_stream.h"
#include "gpu/program.h"
#include "package/package.h"
#include "plan/planner.h"
#include "wgk/wgk.h"

namespace wgk {
namespace {

constexpr int calls_per_sample = 1024;
constexpr int dispatches_per_submission = 64;
constexpr std::size_t transfer_bytes = 16 << 20;

/// The median time of `timed`. `settle` runs after each sample, off the clock.
double median_seconds(
    const std::function<void()>& timed, const std::function<void()>& settle = [] {}) {
  std::vector<double> samples(31);
  for (double& sample : samples) {
    const auto start = std::chrono::steady_clock::now();
    timed();
    sample = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    settle();
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

HostTensor zeros(Shape shape) {
  HostTensor tensor(DType::float32, std::move(shape));
  std::ranges::fill(tensor.bytes(), std::byte{0});
  return tensor;
}

Shape small_shape() {
  return {8, 8};
}

/// Recording and submitting the same dispatch again and again, with everything made beforehand.
double bare_dispatch_seconds(gpu::Device& device) {
  const plan::Plan plan =
      plan::make_plan(*package::find_builtin("LogSoftmax"),
                      {.inputs = {{"x", {.shape = small_shape()}}}}, device.facts().profile);
  gpu::PipelineCache pipelines(device);
  gpu::Program program(device, pipelines, plan);
  gpu::BufferPool pool(device, [](std::uint64_t) {});
  std::vector<gpu::BufferView> slots;
  slots.reserve(plan.slots.size());
  for (const plan::Slot& slot : plan.slots)
    slots.push_back({pool.take(slot.size_bytes), 0, slot.size_bytes});
  const gpu::BindGroups groups = program.bind(device, slots);

  gpu::CommandStream stream(device);
  const auto dispatch_all = [&] {
    for (int call = 1; call <= calls_per_sample; ++call) {
      stream.dispatch(program.pipeline(0), groups[0].get(), plan.passes[0].workgroups);
      if (call % dispatches_per_submission == 0) stream.submit();
    }
  };
  return median_seconds(dispatch_all, [&] { stream.finish(); }) / calls_per_sample;
}

double repeated_call_seconds(const Device& gpu) {
  const Kernel kernel = gpu.kernel("LogSoftmax");
  const Tensor x = gpu.upload(zeros(small_shape()));
  const auto call_all = [&] {
    for (int call = 0; call < calls_per_sample; ++call)
      kernel({{"x", x}}, {.attrs = {{"axis", 1}}});
  };
  return median_seconds(call_all, [&] { gpu.wait(); }) / calls_per_sample;
}

/// One queue write up; one new mappable buffer and one new vector down.
std::pair<double, double> naive_transfer_seconds(gpu::Device& device, const HostTensor& host) {
  gpu::CommandStream stream(device);
  const auto buffer =
      device.create_buffer(transfer_bytes, WGPUBufferUsage_CopyDst | WGPUBufferUsage_CopySrc);
  const double up = median_seconds([&] {
    wgpuQueueWriteBuffer(device.queue(), buffer.get(), 0, host.bytes().data(), transfer_bytes);
    stream.clear({buffer.get(), 0}, 4);
    stream.finish();
  });
  std::vector<std::byte> read;
  const double down = median_seconds([&] {
    const auto staging =
        device.create_buffer(transfer_bytes, WGPUBufferUsage_CopyDst | WGPUBufferUsage_MapRead);
    stream.copy({buffer.get(), 0}, {staging.get(), 0}, transfer_bytes);
    stream.submit();
    bool mapped = false;
    wgpuBufferMapAsync(staging.get(), WGPUMapMode_Read, 0, transfer_bytes,
                       {.mode = WGPUCallbackMode_AllowSpontaneous,
                        .callback = [](WGPUMapAsyncStatus, WGPUStringView, void* flag,
                                       void*) { *static_cast<bool*>(flag) = true; },
                        .userdata1 = &mapped});
    stream.wait(stream.last_submission(), [&] { return mapped; });
    const auto* bytes = static_cast<const std::byte*>(
        wgpuBufferGetConstMappedRange(staging.get(), 0, transfer_bytes));
    read = std::vector<std::byte>(bytes, bytes + transfer_bytes);
  });
  return {up, down};
}

void print_rate(std::string_view what, double seconds, double naive_seconds) {
  fmt::print("| {} | {:.1f} GB/s | {:.1f} GB/s |\n", what, transfer_bytes / seconds / 1e9,
             transfer_bytes / naive_seconds / 1e9);
}

void measure() {
  const Device gpu({.use_tuning = false});
  gpu::Device bare({});
  fmt::print("| {} | wgk | Plain WebGPU |\n|---|---|---|\n", gpu.adapter().name);
  fmt::print("| A repeated call on GPU tensors | {:.2f} µs | {:.2f} µs |\n",
             1e6 * repeated_call_seconds(gpu), 1e6 * bare_dispatch_seconds(bare));

  HostTensor host = zeros({transfer_bytes / 4});
  const auto [naive_up, naive_down] = naive_transfer_seconds(bare, host);
  Tensor tensor = gpu.upload(host);
  print_rate("Uploading 16 MiB", median_seconds([&] {
               tensor = gpu.upload(host);
               gpu.wait();
             }),
             naive_up);
  print_rate("Reading back 16 MiB", median_seconds([&] { static_cast<void>(tensor.to_host()); }),
             naive_down);
  print_rate("The same with `copy_to`", median_seconds([&] { tensor.copy_to(host); }), naive_down);
}

}  // namespace
}  // namespace wgk

int main() {
  try {
    wgk::measure();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 2;
  }
}
