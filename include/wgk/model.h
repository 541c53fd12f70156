#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "wgk/device.h"
#include "wgk/host_tensor.h"
#include "wgk/kernel.h"
#include "wgk/load_options.h"

namespace wgk {

namespace model {
class Engine;
}

struct AxisSize {
  std::optional<std::int64_t> size{};  ///< Unset if it may change from run to run.
  std::string symbol{};                ///< The file's name for it, such as "batch"; may be empty.
};

/// An input or an output, as the model's file declares it.
struct TensorDeclaration {
  std::string name;
  std::optional<DType> dtype{};                  ///< Always set for an input.
  std::optional<std::vector<AxisSize>> shape{};  ///< Unset if the file gives no rank.
  bool has_default = false;                      ///< A run may leave this input out.
};

struct ModelOptions {
  /// Kernel packages, named as for Device::kernel. Each runs the nodes whose domain and type are
  /// its id, in place of any built-in operator or function of that id.
  std::vector<std::string> packages{};
  /// `revision` is the model's. The rest applies to `packages` too.
  LoadOptions load{};
};

struct RunOptions {
  /// Asked now and then on the calling thread. If it returns true, the run throws Cancelled.
  std::function<bool()> is_cancelled{};
};

/// The model stays usable.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("the run was cancelled") {}
};

struct ModelMemory {
  std::uint64_t weights_bytes = 0;
  /// The most that the tensors of a run so far have needed at one moment, without the weights.
  std::uint64_t largest_live_set_bytes = 0;
  /// The most that the Device has held in buffers during a run, whoever they were for.
  std::uint64_t peak_bytes = 0;
};

/// An ONNX model on one device. Cheap to copy; runs from several threads take turns.
class Model {
 public:
  /// `name` is an .onnx file or a Hub id. Throws Error, listing all that is missing, if wgk cannot
  /// run the model.
  Model(const Device& device, std::string_view name, const ModelOptions& options = {});
  /// For wgk's own use.
  explicit Model(std::shared_ptr<model::Engine> engine) : engine_(std::move(engine)) {}

  /// Both in the file's order.
  [[nodiscard]] const std::vector<TensorDeclaration>& inputs() const;
  [[nodiscard]] const std::vector<TensorDeclaration>& outputs() const;

  /// Queues the work, and waits only where a shape or a branch depends on computed elements.
  /// The first run with a set of input shapes plans and compiles. Later runs leave the outputs as
  /// they are.
  Outputs run(const Inputs& inputs, const RunOptions& options = {}) const;

  [[nodiscard]] ModelMemory memory() const;

 private:
  std::shared_ptr<model::Engine> engine_;
};

}  // namespace wgk
