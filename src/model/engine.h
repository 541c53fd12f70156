#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "model/decoding/decoder.h"
#include "model/load.h"
#include "model/session/executor.h"
#include "runtime/session.h"
#include "wgk/model.h"

namespace wgk::model {

enum class Optimisation { full, none };

/// What a Model is: a graph on one device, with the plans made for it so far.
class Engine {
 public:
  Engine(std::shared_ptr<runtime::Session> session, CheckedGraph checked,
         Optimisation optimisation = Optimisation::full);

  [[nodiscard]] const std::vector<TensorDeclaration>& inputs() const { return inputs_; }
  [[nodiscard]] const std::vector<TensorDeclaration>& outputs() const { return outputs_; }

  /// Errors begin with the model's name.
  [[nodiscard]] Outputs run(const Inputs& inputs, const Watch& watch = {});

  [[nodiscard]] ModelMemory memory() const;
  [[nodiscard]] std::uint64_t plans_made() const;

 private:
  /// Takes the model's buffers out of the device's pool, once all the other members have gone.
  struct Tidier {
    std::shared_ptr<runtime::Session> session;
    ~Tidier() { session->context().release_idle_buffers(); }
  };

  [[nodiscard]] std::vector<Value> values_of(const Inputs& inputs) const;

  Tidier tidier_;
  std::string name_;
  std::vector<TensorDeclaration> inputs_;
  std::vector<TensorDeclaration> outputs_;
  bool is_widened_ = false;  ///< Whether float16 runs as float32, and is converted on the host.
  Routine routine_;
  std::uint64_t weights_bytes_ = 0;

  mutable std::mutex mutex_;
  Executor executor_;
  std::unique_ptr<Decoder> decoder_;  ///< Null unless the model has a cache of keys and values.
};

}  // namespace wgk::model
