#pragma once

// For an application that uses WebGPU itself. It must link the same WebGPU library as wgk, which
// the CMake target wgk::webgpu does. wgk.h does not include this header.

#include <cstdint>
#include <functional>
#include <memory>

#include <webgpu.h>

#include "wgk/device.h"
#include "wgk/tensor.h"

namespace wgk::interop {

/// A Device on the application's own, with the features and limits that it was opened with.
/// `options.adapter` is ignored. wgk catches its errors in error scopes, so no other thread may use
/// `device` during a call of wgk.
[[nodiscard]] Device borrow_device(WGPUAdapter adapter, WGPUDevice device,
                                   const DeviceOptions& options = {});

/// A tensor in the application's buffer, which needs the usages Storage and CopySrc and must not be
/// destroyed while the tensor lives. docs/format.md says how each dtype is stored.
[[nodiscard]] Tensor borrow_buffer(const Device& device, WGPUBuffer buffer, DType dtype,
                                   Shape shape, std::uint64_t offset_bytes = 0);

struct BufferRange {
  WGPUBuffer buffer = nullptr;
  std::uint64_t offset_bytes = 0;
  std::uint64_t size_bytes = 0;
};

/// Where `tensor` lies, for the application to bind or copy while the tensor lives. Submits wgk's
/// queued work, so that later submissions see its results.
[[nodiscard]] BufferRange buffer_of(const Tensor& tensor);

/// Keeps the memory that recorded commands use from being reused.
using Recorded = std::shared_ptr<const void>;

/// The kernels and models that `work` runs on this thread go into `encoder`, which must have no
/// pass open. Nothing in `work` may read a tensor or wait. Submit the commands once, before reading
/// their results or running the same Model again, and keep the result until then. If this throws,
/// discard the encoder.
[[nodiscard]] Recorded record(const Device& device, WGPUCommandEncoder encoder,
                              const std::function<void()>& work);

}  // namespace wgk::interop
