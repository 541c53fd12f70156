#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "gpu/device.h"
#include "plan/plan.h"

namespace wgk::gpu {

struct Pipeline {
  Handle<WGPUBindGroupLayout> layout;
  Handle<WGPUComputePipeline> handle;
};

/// Compiles each distinct shader once. Several threads may compile at the same time.
class PipelineCache {
 public:
  explicit PipelineCache(const Device& device) : device_(device) {}

  /// Throws Error, naming the template's line, if the shader does not compile.
  [[nodiscard]] std::shared_ptr<const Pipeline> get(const plan::Plan& plan, const plan::Pass& pass);

  [[nodiscard]] std::uint64_t compiled() const { return compiled_; }

 private:
  struct Entry {
    std::mutex compiling;
    Pipeline pipeline;
  };

  [[nodiscard]] std::shared_ptr<Entry> find_or_add(std::string key);

  const Device& device_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<Entry>> entries_;
  std::atomic<std::uint64_t> compiled_ = 0;
};

}  // namespace wgk::gpu
