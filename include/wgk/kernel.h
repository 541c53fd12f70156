#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "wgk/attribute.h"
#include "wgk/host_tensor.h"
#include "wgk/tensor.h"

namespace wgk {

namespace runtime {
class Operator;
}

/// By port name. A HostTensor is uploaded for the call.
using Inputs = std::map<std::string, std::variant<Tensor, HostTensor>, std::less<>>;
using Outputs = std::map<std::string, Tensor, std::less<>>;

/// What the caller says about an output. Whatever is left out is inferred.
struct OutputSpec {
  std::optional<Shape> shape{};
  std::optional<DType> dtype{};
};

struct CallOptions {
  Attributes attrs{};
  /// Naming an optional output asks for it.
  std::map<std::string, OutputSpec, std::less<>> outputs{};
  Attributes args{};
  Attributes tunables{};
  /// Forces a variant, which must still be eligible.
  std::string variant{};
};

/// A kernel package, ready to run on one device. Cheap to copy; safe to call from several threads.
class Kernel {
 public:
  /// For wgk's own use: kernels come from Device::kernel.
  explicit Kernel(std::shared_ptr<runtime::Operator> state) : state_(std::move(state)) {}

  /// The operator's id, such as "ai.onnx.LogSoftmax".
  [[nodiscard]] const std::string& id() const;

  /// Queues the work and returns at once; reading an output waits for it. If an output's size
  /// depends on the elements, as for NonZero, the call waits too unless `options` gives the shape.
  Outputs operator()(const Inputs& inputs, const CallOptions& options = {}) const;

 private:
  std::shared_ptr<runtime::Operator> state_;
};

}  // namespace wgk
