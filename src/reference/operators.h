#pragma once

#include "reference/reference.h"

// Each of these also has a line in the table in reference.cpp.
namespace wgk::reference {

// pad.cpp
Tensors pad(const Call& call);

// pooling.cpp
Tensors global_average_pool(const Call& call);
Tensors global_max_pool(const Call& call);
Tensors max_unpool(const Call& call);

// softmax.cpp
Tensors log_softmax(const Call& call);

}  // namespace wgk::reference
