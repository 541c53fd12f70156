#include "wgk/wgk_c.h"

#include <algorithm>
#include <iterator>
#include <new>
#include <span>

#include "c/json_forms.h"
#include "core/dtype.h"
#include "core/fail.h"
#include "core/shape.h"
#include "plan/parameters.h"
#include "wgk/wgk.h"

// NOLINTBEGIN(readability-identifier-naming)
struct wgk_device {
  wgk::Device value;
};
struct wgk_tensor {
  wgk::Tensor value;
};
struct wgk_kernel {
  wgk::Kernel value;
};
struct wgk_model {
  wgk::Model value;
  std::string signature = wgk::c::signature_json(value);
};
struct wgk_outputs {
  wgk::Outputs value;
};
// NOLINTEND(readability-identifier-naming)

namespace {

using wgk::fail;

thread_local std::string last_error;

wgk_status status_of(wgk::Error::Kind kind) {
  switch (kind) {
    case wgk::Error::Kind::invalid_input:
      return WGK_INVALID_INPUT;
    case wgk::Error::Kind::shader:
      return WGK_SHADER_ERROR;
    case wgk::Error::Kind::out_of_memory:
      return WGK_OUT_OF_MEMORY;
    case wgk::Error::Kind::device:
      return WGK_DEVICE_ERROR;
    case wgk::Error::Kind::network:
      break;
  }
  return WGK_NETWORK_ERROR;
}

/// No exception may cross into C.
template <typename Action>
wgk_status attempt(const Action& action) {
  try {
    action();
    return WGK_OK;
  } catch (const wgk::Error& error) {
    last_error = error.what();
    return status_of(error.kind());
  } catch (const std::bad_alloc&) {
    last_error = "out of memory";
    return WGK_OUT_OF_MEMORY;
  } catch (const std::exception& error) {
    last_error = error.what();
    return WGK_INTERNAL_ERROR;
  }
}

template <typename T>
T* required(T* pointer, std::string_view name) {
  if (pointer == nullptr) fail("{} is NULL", name);
  return pointer;
}

template <typename T>
std::span<T> required(T* pointer, std::size_t count, std::string_view name) {
  return {count == 0 ? pointer : required(pointer, name), count};
}

template <typename Handle, typename Make>
wgk_status create(Handle** result, const Make& make) {
  return attempt([&] {
    required(result, "the place for the result");
    *result = new Handle{make()};
  });
}

wgk::Inputs to_inputs(const wgk_input* inputs, std::size_t count) {
  wgk::Inputs named;
  for (const auto& [name, tensor] : required(inputs, count, "inputs")) {
    required(name, "an input's name");
    if (!named.emplace(name, required(tensor, name)->value).second) {
      fail("input {} is given twice", name);
    }
  }
  return named;
}

void require_exact_size(wgk::DType dtype, const wgk::Shape& shape, std::size_t size_bytes) {
  if (size_bytes == host_bytes(dtype, shape)) return;
  fail("size_bytes is {}, but a {} tensor of shape {} has {}", size_bytes, dtype,
       wgk::format_shape(shape), host_bytes(dtype, shape));
}

}  // namespace

const char* wgk_version() {
  return WGK_VERSION;
}

const char* wgk_last_error() {
  return last_error.c_str();
}

wgk_status wgk_device_open(const char* adapter, wgk_device** device) {
  return create(device,
                [&] { return wgk::Device({.adapter = adapter != nullptr ? adapter : ""}); });
}

const char* wgk_device_name(const wgk_device* device) {
  return device != nullptr ? device->value.adapter().name.c_str() : nullptr;
}

wgk_status wgk_device_wait(const wgk_device* device) {
  return attempt([&] { required(device, "device")->value.wait(); });
}

void wgk_device_release(wgk_device* device) {
  delete device;
}

wgk_status wgk_tensor_upload(const wgk_device* device, wgk_dtype dtype, const int64_t* shape,
                             size_t rank, const void* data, size_t size_bytes,
                             wgk_tensor** tensor) {
  return create(tensor, [&] {
    const std::optional<wgk::DType> known = wgk::find_dtype_by_onnx_code(dtype);
    if (!known) fail("dtype is {}, which is no wgk_dtype", dtype);
    const auto given = required(shape, rank, "shape");
    const wgk::Shape sizes(given.begin(), given.end());
    require_exact_size(*known, sizes, size_bytes);
    wgk::HostTensor host(*known, sizes);
    std::ranges::copy(required(static_cast<const std::byte*>(data), size_bytes, "data"),
                      host.bytes().begin());
    return required(device, "device")->value.upload(host);
  });
}

wgk_status wgk_tensor_read(const wgk_tensor* tensor, void* data, size_t size_bytes) {
  return attempt([&] {
    const wgk::Tensor& source = required(tensor, "tensor")->value;
    require_exact_size(source.dtype(), source.shape(), size_bytes);
    const auto destination = required(static_cast<std::byte*>(data), size_bytes, "data");
    const wgk::HostTensor host = source.to_host();
    std::ranges::copy(host.bytes(), destination.begin());
  });
}

wgk_dtype wgk_tensor_dtype(const wgk_tensor* tensor) {
  return tensor != nullptr ? wgk::onnx_code(tensor->value.dtype()) : 0;
}

size_t wgk_tensor_rank(const wgk_tensor* tensor) {
  return tensor != nullptr ? tensor->value.shape().size() : 0;
}

const int64_t* wgk_tensor_shape(const wgk_tensor* tensor) {
  return tensor != nullptr ? tensor->value.shape().data() : nullptr;
}

size_t wgk_tensor_size_bytes(const wgk_tensor* tensor) {
  return tensor != nullptr ? host_bytes(tensor->value.dtype(), tensor->value.shape()) : 0;
}

void wgk_tensor_release(wgk_tensor* tensor) {
  delete tensor;
}

wgk_status wgk_kernel_open(const wgk_device* device, const char* name, const char* options,
                           wgk_kernel** kernel) {
  return create(kernel, [&] {
    return required(device, "device")
        ->value.kernel(required(name, "name"), wgk::c::parse_kernel_options(options));
  });
}

wgk_status wgk_kernel_run(const wgk_kernel* kernel, const wgk_input* inputs, size_t input_count,
                          const char* options, wgk_outputs** outputs) {
  return create(outputs, [&] {
    const wgk::CallOptions parsed = wgk::c::parse_call_options(options);
    return required(kernel, "kernel")->value(to_inputs(inputs, input_count), parsed);
  });
}

void wgk_kernel_release(wgk_kernel* kernel) {
  delete kernel;
}

wgk_status wgk_model_open(const wgk_device* device, const char* name, const char* options,
                          wgk_model** model) {
  return create(model, [&] {
    return wgk::Model(required(device, "device")->value, required(name, "name"),
                      wgk::c::parse_model_options(options));
  });
}

const char* wgk_model_signature(const wgk_model* model) {
  return model != nullptr ? model->signature.c_str() : nullptr;
}

wgk_status wgk_model_run(const wgk_model* model, const wgk_input* inputs, size_t input_count,
                         wgk_outputs** outputs) {
  return create(
      outputs, [&] { return required(model, "model")->value.run(to_inputs(inputs, input_count)); });
}

void wgk_model_release(wgk_model* model) {
  delete model;
}

const char* wgk_outputs_name(const wgk_outputs* outputs, size_t index) {
  if (outputs == nullptr || index >= outputs->value.size()) return nullptr;
  return std::next(outputs->value.begin(), static_cast<std::ptrdiff_t>(index))->first.c_str();
}

wgk_status wgk_outputs_get(const wgk_outputs* outputs, const char* name, wgk_tensor** tensor) {
  return create(tensor, [&] {
    const wgk::Outputs& all = required(outputs, "outputs")->value;
    std::vector<std::string> names(all.size());
    std::ranges::transform(all, names.begin(), [](const auto& each) { return each.first; });
    wgk::plan::require_known("output", required(name, "name"), names);
    return all.at(name);
  });
}

void wgk_outputs_release(wgk_outputs* outputs) {
  delete outputs;
}
