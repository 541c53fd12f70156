/* wgk for C, and for the languages that call C.
 *
 * A function that can fail returns a status, and sets its last argument only on WGK_OK. Release
 * each handle once, in any order; releasing NULL does nothing. Any thread may use any handle.
 * Text is UTF-8, and text that wgk returns lives as long as its handle. `options` is always NULL or
 * a JSON object, in which an unknown key is an error. */
#ifndef WGK_C_H
#define WGK_C_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One of the values below. A later release may add failures. */
typedef int32_t wgk_status;
enum {
  WGK_OK = 0,
  WGK_INVALID_INPUT = 1,
  WGK_SHADER_ERROR = 2,
  WGK_OUT_OF_MEMORY = 3,
  WGK_DEVICE_ERROR = 4,
  WGK_NETWORK_ERROR = 5,
  WGK_INTERNAL_ERROR = 6
};

/* One of the values below, which are ONNX's. A bool is one byte. */
typedef int32_t wgk_dtype;
enum {
  WGK_FLOAT32 = 1,
  WGK_UINT8 = 2,
  WGK_INT8 = 3,
  WGK_INT16 = 5,
  WGK_INT32 = 6,
  WGK_INT64 = 7,
  WGK_BOOL = 9,
  WGK_FLOAT16 = 10,
  WGK_UINT32 = 12
};

typedef struct wgk_device wgk_device;
typedef struct wgk_tensor wgk_tensor; /* On the GPU. */
typedef struct wgk_kernel wgk_kernel;
typedef struct wgk_model wgk_model;
typedef struct wgk_outputs wgk_outputs; /* Tensors by name. */

typedef struct wgk_input {
  const char* name;
  const wgk_tensor* tensor;
} wgk_input;

const char* wgk_version(void);

/* The message of this thread's latest failure. It lives until the next one. */
const char* wgk_last_error(void);

/* `adapter` is an index or a part of a name. If NULL: $WGK_ADAPTER, else the best adapter. */
wgk_status wgk_device_open(const char* adapter, wgk_device** device);
const char* wgk_device_name(const wgk_device* device);
wgk_status wgk_device_wait(const wgk_device* device);
void wgk_device_release(wgk_device* device);

/* `data` is dense and row-major, and `size_bytes` must be its exact size. */
wgk_status wgk_tensor_upload(const wgk_device* device, wgk_dtype dtype, const int64_t* shape,
                             size_t rank, const void* data, size_t size_bytes, wgk_tensor** tensor);
/* Waits for the tensor. `size_bytes` must be wgk_tensor_size_bytes. */
wgk_status wgk_tensor_read(const wgk_tensor* tensor, void* data, size_t size_bytes);
wgk_dtype wgk_tensor_dtype(const wgk_tensor* tensor);
size_t wgk_tensor_rank(const wgk_tensor* tensor);
const int64_t* wgk_tensor_shape(const wgk_tensor* tensor);
size_t wgk_tensor_size_bytes(const wgk_tensor* tensor);
void wgk_tensor_release(wgk_tensor* tensor);

/* `name` is a built-in operator, a package folder or a Hub id. For the last, `options` may have
 * `revision` and `trust_remote_code`. */
wgk_status wgk_kernel_open(const wgk_device* device, const char* name, const char* options,
                           wgk_kernel** kernel);
/* Queues one call. `options`, such as {"attrs": {"axis": 1}}, may also have `args`, `tunables`,
 * `variant` and `outputs`, an object of {"shape": ..., "dtype": ...}. */
wgk_status wgk_kernel_run(const wgk_kernel* kernel, const wgk_input* inputs, size_t input_count,
                          const char* options, wgk_outputs** outputs);
void wgk_kernel_release(wgk_kernel* kernel);

/* `name` is an .onnx file or a Hub id. `options` may have `revision`, `trust_remote_code` and
 * `packages`, a list of names as for wgk_kernel_open. */
wgk_status wgk_model_open(const wgk_device* device, const char* name, const char* options,
                          wgk_model** model);
/* JSON with the lists `inputs` and `outputs`. Each item has `name`, `dtype` and `shape`, whose
 * sizes are numbers or symbols. What the file leaves open is null. */
const char* wgk_model_signature(const wgk_model* model);
wgk_status wgk_model_run(const wgk_model* model, const wgk_input* inputs, size_t input_count,
                         wgk_outputs** outputs);
void wgk_model_release(wgk_model* model);

/* The names are sorted. NULL past the last. */
const char* wgk_outputs_name(const wgk_outputs* outputs, size_t index);
/* Gives a new handle, which may outlive `outputs`. */
wgk_status wgk_outputs_get(const wgk_outputs* outputs, const char* name, wgk_tensor** tensor);
void wgk_outputs_release(wgk_outputs* outputs);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
