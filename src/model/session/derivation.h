#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/constant.h"
#include "model/session/planned_call.h"
#include "runtime/session.h"

namespace wgk::model {

/// The setup stage of a call, on particular constants. It runs whenever a result is asked for that
/// is no longer on the GPU.
class Derivation {
 public:
  /// `inputs` are by port of the call, and null where the setup reads none.
  Derivation(runtime::Session& session, std::shared_ptr<PlannedCall> call,
             std::vector<std::shared_ptr<Constant>> inputs);

  /// Never reused, unlike an address.
  [[nodiscard]] std::uint64_t id() const { return id_; }
  /// The length of the longest chain of derivations that ends with this one.
  [[nodiscard]] std::size_t depth() const { return depth_; }
  [[nodiscard]] gpu::Context& context() const { return session_.context(); }
  [[nodiscard]] const std::shared_ptr<PlannedCall>& call() const { return call_; }
  [[nodiscard]] const std::vector<std::shared_ptr<Constant>>& inputs() const { return inputs_; }

  /// `slot` is a position in the setup's plan.
  [[nodiscard]] gpu::BufferView result(std::size_t slot, Holdings& holdings);

 private:
  runtime::Session& session_;
  std::shared_ptr<PlannedCall> call_;
  std::vector<std::shared_ptr<Constant>> inputs_;
  std::uint64_t id_;
  std::size_t depth_ = 1;
  std::vector<WeakView> results_;
};

/// Lets a model's layers and plans share the work that they do on the same constants.
class Derivations {
 public:
  explicit Derivations(runtime::Session& session) : session_(session) {}

  /// `work` must be equal only for calls whose setups do the same.
  [[nodiscard]] std::shared_ptr<Derivation> find_or_add(
      const std::string& work, const std::shared_ptr<PlannedCall>& call,
      std::vector<std::shared_ptr<Constant>> inputs);

  void forget_unused();

 private:
  runtime::Session& session_;
  std::unordered_map<std::string, std::weak_ptr<Derivation>> known_;
};

}  // namespace wgk::model
