#pragma once

#include <string_view>
#include <vector>

#include "reference/reference.h"

namespace wgk::reference {

struct Entry {
  std::string_view operator_id;
  Function compute;
};

using Family = std::vector<Entry>;

// Each is defined in the file of its name, and listed in reference.cpp.
Family attention_family();
Family block_quantized_family();
Family broadcast_family();
Family cast_family();
Family conv_family();
Family einsum_family();
Family generators_family();
Family indexing_family();
Family integer_product_family();
Family layout_family();
Family linear_attention_family();
Family matmul_family();
Family normalization_family();
Family pad_family();
Family parts_family();
Family pooling_family();
Family recurrent_family();
Family reduce_family();
Family resize_family();
Family rotary_family();
Family sampling_family();
Family selection_family();
Family shape_only_family();
Family signal_family();
Family softmax_family();
Family unary_family();
Family window_pool_family();

}  // namespace wgk::reference
