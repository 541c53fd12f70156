// What compiled against a release must compile for ever, so only add to this file. The order of the
// designated initialisers is part of that.

#include <concepts>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "wgk/interop.h"
#include "wgk/wgk.h"

namespace wgk {

static_assert(std::derived_from<Error, std::runtime_error>);
static_assert(std::derived_from<Cancelled, std::runtime_error>);
static_assert(requires(const Error& error) {
  { error.kind() } -> std::same_as<Error::Kind>;
  std::vector{Error::Kind::invalid_input, Error::Kind::shader, Error::Kind::out_of_memory,
              Error::Kind::device, Error::Kind::network};
});

static_assert(requires(HostTensor host, const Tensor& tensor, std::shared_ptr<std::byte[]> shared) {
  std::vector{DType::float32, DType::float16, DType::int32,   DType::int16, DType::int8,
              DType::uint32,  DType::uint8,   DType::boolean, DType::int64};
  to_string(dtype_of<Float16>());
  Float16{.bits = 0};
  HostTensor(host.dtype(), host.shape());
  HostTensor(tensor.dtype(), tensor.shape(), shared);
  HostTensor(Shape{1}, tensor.to_vector<float>());
  host.elements<float>().first(host.element_count());
  tensor.to_host().bytes();
  tensor.copy_to(host);
});

static_assert(requires(const Device& device, const Adapter& adapter, HostTensor host) {
  Device({.adapter = adapter.name, .use_tuning = false, .on_warning = [](std::string_view) {}});
  std::vector{adapter.vendor, adapter.driver, adapter.backend, adapter.type};
  Device::adapters().at(device.adapter().index);
  { device.upload(host) } -> std::same_as<Tensor>;
  device.wait();
  device.kernel("", {.templates = "",
                     .revision = "",
                     .trust_remote_code = true,
                     .on_progress = [](std::string_view, std::uint64_t, std::uint64_t) {}});
});

static_assert(requires(const Kernel& kernel, const Inputs& inputs, const Attributes& attributes) {
  kernel.id();
  Attributes{{"a", true}, {"b", 0.5}, {"c", "text"}, {"d", {1, 2}}, {"e", Attribute::object({})}};
  attributes.at("a").value();
  { kernel(inputs) } -> std::same_as<Outputs>;
  kernel(inputs, {.attrs = attributes,
                  .outputs = {{"y", OutputSpec{.shape = Shape{1}, .dtype = DType::int8}}},
                  .args = attributes,
                  .tunables = attributes,
                  .variant = ""});
});

static_assert(requires(const Device& device, const Model& model, const Inputs& inputs) {
  Model(device, "", {.packages = {""}, .load = LoadOptions()});
  {
    model.run(inputs, {.is_cancelled = [] { return false; }})
  } -> std::same_as<Outputs>;
  { model.inputs() } -> std::same_as<const std::vector<TensorDeclaration>&>;
  { model.outputs() } -> std::same_as<const std::vector<TensorDeclaration>&>;
  TensorDeclaration{.name = "",
                    .dtype = DType::int8,
                    .shape = std::vector{AxisSize{.size = 1, .symbol = ""}},
                    .has_default = true};
  { model.memory() } -> std::same_as<ModelMemory>;
  ModelMemory{.weights_bytes = 0, .largest_live_set_bytes = 0, .peak_bytes = 0};
});

static_assert(requires(const Device& device, const Tensor& tensor) {
  { interop::borrow_device(WGPUAdapter(), WGPUDevice(), {}) } -> std::same_as<Device>;
  { interop::borrow_buffer(device, WGPUBuffer(), DType::int8, {1}, 0) } -> std::same_as<Tensor>;
  { interop::buffer_of(tensor) } -> std::same_as<interop::BufferRange>;
  interop::BufferRange{.buffer = nullptr, .offset_bytes = 0, .size_bytes = 0};
  {
    interop::record(device, WGPUCommandEncoder(), [] {})
  } -> std::same_as<interop::Recorded>;
});

}  // namespace wgk
