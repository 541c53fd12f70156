#include "model/engine.h"
#include "wgk/model.h"

namespace wgk {

Model::Model(const Device& device, std::string_view name, const ModelOptions& options)
    : engine_(std::make_shared<model::Engine>(
          device.session_, model::load_graph(name, options, device.session_->warning_handler()))) {}

const std::vector<TensorDeclaration>& Model::inputs() const {
  return engine_->inputs();
}

const std::vector<TensorDeclaration>& Model::outputs() const {
  return engine_->outputs();
}

Outputs Model::run(const Inputs& inputs, const RunOptions& options) const {
  return engine_->run(inputs, {.is_cancelled = options.is_cancelled});
}

ModelMemory Model::memory() const {
  return engine_->memory();
}

}  // namespace wgk
