#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/passes/kit/editor.h"
#include "package/package.h"

namespace wgk::model::passes {

/// Elementwise nodes that are computed as one function of `inputs`. Their other operands are
/// scalar constants.
struct Chain {
  std::vector<const Node*> nodes;  ///< In order. The last gives the result.
  Names inputs;
  /// If set, the inputs are the two halves of each row that this Split makes, and the kernel reads
  /// the whole rows.
  const Node* halving = nullptr;
};

/// Whether the tensor is written into the shader.
[[nodiscard]] bool is_inlined(const Editor& editor, const Name& tensor);

/// Makes packages whose ports are a chain's inputs and its result, on the template of the binary
/// operators and with each operator's own scalar function.
class ElementwiseKernels {
 public:
  /// Null if an operator would refuse its node, which is then left to say why.
  [[nodiscard]] package::PackagePtr for_chain(const Editor& editor, const Chain& chain);

 private:
  std::map<std::string, package::PackagePtr> by_description_;
};

}  // namespace wgk::model::passes
