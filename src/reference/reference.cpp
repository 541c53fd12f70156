#include "reference/reference.h"

#include "reference/operators.h"

namespace wgk::reference {

Function find(std::string_view operator_id) {
  static const std::map<std::string_view, Function> functions{
      {"ai.onnx.GlobalAveragePool", global_average_pool},
      {"ai.onnx.GlobalMaxPool", global_max_pool},
      {"ai.onnx.LogSoftmax", log_softmax},
      {"ai.onnx.MaxUnpool", max_unpool},
      {"ai.onnx.Pad", pad},
  };
  const auto found = functions.find(operator_id);
  return found != functions.end() ? found->second : nullptr;
}

}  // namespace wgk::reference
