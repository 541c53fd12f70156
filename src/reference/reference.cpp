#include "reference/reference.h"

#include "reference/families.h"

namespace wgk::reference {

Function find(std::string_view operator_id) {
  static const std::vector<Family> families{
      attention_family(),
      block_quantized_family(),
      broadcast_family(),
      conv_family(),
      cast_family(),
      einsum_family(),
      generators_family(),
      indexing_family(),
      integer_product_family(),
      layout_family(),
      linear_attention_family(),
      matmul_family(),
      normalization_family(),
      pad_family(),
      parts_family(),
      pooling_family(),
      recurrent_family(),
      reduce_family(),
      resize_family(),
      rotary_family(),
      sampling_family(),
      selection_family(),
      shape_only_family(),
      signal_family(),
      softmax_family(),
      unary_family(),
      window_pool_family(),
  };
  for (const Family& family : families) {
    for (const Entry& entry : family) {
      if (entry.operator_id == operator_id) return entry.compute;
    }
  }
  return nullptr;
}

}  // namespace wgk::reference
