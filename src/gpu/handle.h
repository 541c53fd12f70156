#pragma once

#include <memory>
#include <string_view>
#include <type_traits>

#include <webgpu.h>

namespace wgk::gpu {

struct Release {
  void operator()(WGPUAdapter object) const { wgpuAdapterRelease(object); }
  void operator()(WGPUBindGroup object) const { wgpuBindGroupRelease(object); }
  void operator()(WGPUBindGroupLayout object) const { wgpuBindGroupLayoutRelease(object); }
  void operator()(WGPUBuffer object) const { wgpuBufferRelease(object); }
  void operator()(WGPUCommandBuffer object) const { wgpuCommandBufferRelease(object); }
  void operator()(WGPUCommandEncoder object) const { wgpuCommandEncoderRelease(object); }
  void operator()(WGPUComputePassEncoder object) const { wgpuComputePassEncoderRelease(object); }
  void operator()(WGPUComputePipeline object) const { wgpuComputePipelineRelease(object); }
  void operator()(WGPUDevice object) const { wgpuDeviceRelease(object); }
  void operator()(WGPUPipelineLayout object) const { wgpuPipelineLayoutRelease(object); }
  void operator()(WGPUQuerySet object) const { wgpuQuerySetRelease(object); }
  void operator()(WGPUQueue object) const { wgpuQueueRelease(object); }
  void operator()(WGPUShaderModule object) const { wgpuShaderModuleRelease(object); }
};

/// Owns one reference to a WebGPU object. Objects are released and never destroyed: recorded work
/// keeps what it uses alive, whereas submitting work on a destroyed buffer aborts the process.
template <typename Object>
using Handle = std::unique_ptr<std::remove_pointer_t<Object>, Release>;

/// Another reference to an object that someone else owns.
template <typename Object>
Handle<Object> share(Object object, void (*add_reference)(Object)) {
  add_reference(object);
  return Handle<Object>(object);
}

inline WGPUStringView to_webgpu(std::string_view text) {
  return {text.data(), text.size()};
}

inline std::string_view from_webgpu(WGPUStringView text) {
  if (text.data == nullptr) return {};
  return text.length == WGPU_STRLEN ? std::string_view(text.data)
                                    : std::string_view(text.data, text.length);
}

}  // namespace wgk::gpu
