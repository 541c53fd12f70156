#pragma once

#include "wgk/attribute.h"
#include "wgk/device.h"
#include "wgk/error.h"
#include "wgk/host_tensor.h"
#include "wgk/kernel.h"
#include "wgk/load_options.h"
#include "wgk/model.h"
#include "wgk/tensor.h"
