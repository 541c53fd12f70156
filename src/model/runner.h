#pragma once

#include <map>
#include <memory>
#include <string>

#include "model/model.h"
#include "model/node_call.h"
#include "runtime/session.h"

namespace wgk::model {

/// A model on one device. Its constants are uploaded on first use and then kept.
/// For one thread at a time.
class Runner {
 public:
  Runner(Model model, std::shared_ptr<runtime::Session> session);

  /// Runs every node in order, and reads the outputs back. An Error names the node.
  [[nodiscard]] HostTensors run(const HostTensors& inputs);

 private:
  [[nodiscard]] NodeValues run_step(const Step& step, const NodeValues& inputs,
                                    const lang::Value& group);
  [[nodiscard]] NamedValues run_kernel(const package::PackagePtr& package, const NodeCall& call);
  /// The outputs of a call that only gives its inputs other shapes.
  [[nodiscard]] NamedValues make_views(const Step& step, const NodeCall& call) const;

  Model model_;
  std::shared_ptr<runtime::Session> session_;
  NamedValues constants_;
  std::map<std::string, Kernel> kernels_;  ///< By operator id.
};

}  // namespace wgk::model
