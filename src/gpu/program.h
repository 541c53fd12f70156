#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "gpu/buffer.h"
#include "gpu/device.h"
#include "gpu/pipeline_cache.h"
#include "plan/plan.h"

namespace wgk::gpu {

/// One for each pass of a program.
using BindGroups = std::vector<Handle<WGPUBindGroup>>;

class Program {
 public:
  /// Compiles the plan's pipelines and uploads its uniforms.
  Program(Device& device, PipelineCache& pipelines, plan::Plan plan);

  [[nodiscard]] const plan::Plan& plan() const { return plan_; }
  /// Never reused, unlike an address.
  [[nodiscard]] std::uint64_t id() const { return id_; }
  [[nodiscard]] WGPUComputePipeline pipeline(std::size_t pass) const {
    return pipelines_[pass]->handle.get();
  }

  /// Takes a view for each slot.
  /// Throws Error if the views are too small, or overlap in a way that WebGPU forbids.
  [[nodiscard]] BindGroups bind(const Device& device, std::span<const BufferView> slots) const;

  /// Whether wgpu has accepted a call of it.
  [[nodiscard]] bool has_run() const { return has_run_; }
  void note_run() { has_run_ = true; }

 private:
  void upload_uniforms(Device& device);

  plan::Plan plan_;
  std::uint64_t id_;
  std::vector<std::shared_ptr<const Pipeline>> pipelines_;
  Handle<WGPUBuffer> uniforms_;
  std::vector<std::uint64_t> uniform_offsets_;  ///< Of each uniform binding of each pass, in order.
  bool has_run_ = false;
};

}  // namespace wgk::gpu
