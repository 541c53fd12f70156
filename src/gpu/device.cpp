#include "gpu/device.h"

#include <array>
#include <optional>
#include <string>
#include <utility>

#include "core/fail.h"
#include "core/shape.h"
#include "gpu/adapters.h"
#include "gpu/native.h"

namespace wgk::gpu {
namespace {

struct RaisedError {
  WGPUErrorType type;
  std::string message;
};

// An error is reported on the thread that caused it, before the call returns. Error scopes would
// mix up the errors of threads that compile at the same time.
thread_local std::optional<RaisedError> raised_error;

void on_error(const WGPUDevice* /*device*/, WGPUErrorType type, WGPUStringView message,
              void* /*unused*/, void* /*unused*/) {
  if (!raised_error) raised_error = RaisedError{type, std::string(from_webgpu(message))};
}

void on_scope_end(WGPUPopErrorScopeStatus status, WGPUErrorType type, WGPUStringView message,
                  void* /*unused*/, void* /*unused*/) {
  if (status != WGPUPopErrorScopeStatus_Success || type == WGPUErrorType_NoError) return;
  on_error(nullptr, type, message, nullptr, nullptr);
}

constexpr std::array caught_errors{WGPUErrorFilter_OutOfMemory, WGPUErrorFilter_Validation};

void on_lost(const WGPUDevice* /*device*/, WGPUDeviceLostReason /*reason*/,
             WGPUStringView /*message*/, void* lost, void* /*unused*/) {
  *static_cast<std::atomic<bool>*>(lost) = true;
}

void on_device(WGPURequestDeviceStatus /*status*/, WGPUDevice device, WGPUStringView message,
               void* handle, void* failure) {
  static_cast<Handle<WGPUDevice>*>(handle)->reset(device);
  *static_cast<std::string*>(failure) = from_webgpu(message);
}

}  // namespace

Device::Device(const ContextOptions& options) : is_lent_(options.lent_device != nullptr) {
  if (!is_lent_) {
    open(options);
  } else if (native::can_borrow_devices()) {
    facts_ = facts_of_device(options.lent_adapter, options.lent_device);
    handle_ = share(options.lent_device, wgpuDeviceAddRef);
  } else {
    fail(Error::Kind::device,
         "this build of wgk cannot borrow a device\n  build it on wgpu-native");
  }
  queue_.reset(wgpuDeviceGetQueue(handle()));
}

void Device::open(const ContextOptions& options) {
  FoundAdapter adapter = choose_adapter(options.adapter);
  facts_ = {adapter.facts.adapter, restricted(adapter.facts.profile, options)};

  const std::vector<WGPUFeatureName> features = features_to_request(facts_.profile);
  const WGPULimits limits = limits_to_request(facts_.profile);
  const WGPUDeviceDescriptor descriptor{
      .requiredFeatureCount = features.size(),
      .requiredFeatures = features.data(),
      .requiredLimits = &limits,
      .deviceLostCallbackInfo = {.mode = WGPUCallbackMode_AllowSpontaneous,
                                 .callback = on_lost,
                                 .userdata1 = &lost_},
      .uncapturedErrorCallbackInfo = {.callback = on_error}};
  std::string failure;
  native::request_device(adapter.handle.get(), descriptor,
                         {.mode = WGPUCallbackMode_AllowSpontaneous,
                          .callback = on_device,
                          .userdata1 = &handle_,
                          .userdata2 = &failure});
  if (!handle_) fail(Error::Kind::device, "cannot open {}: {}", facts_.adapter.name, failure);
}

void Device::lock() {
  mutex_.lock();
  if (++lock_depth_ == 1 && is_lent_) begin_catching();
}

void Device::unlock() {
  if (--lock_depth_ == 0 && is_lent_) end_catching();
  mutex_.unlock();
}

void Device::begin_catching() const {
  for (const WGPUErrorFilter filter : caught_errors) wgpuDevicePushErrorScope(handle(), filter);
}

void Device::end_catching() const {
  for (std::size_t scope = 0; scope < caught_errors.size(); ++scope) {
    wgpuDevicePopErrorScope(handle(),
                            {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_scope_end});
  }
}

void Device::check(Error::Kind kind) const {
  if (is_lent_ && lock_depth_ > 0) {
    end_catching();
    begin_catching();
  }
  if (!raised_error && !lost_) return;
  const std::optional<RaisedError> error = std::exchange(raised_error, std::nullopt);
  if (lost_) {
    fail(Error::Kind::device, "the device {} is lost\n  make a new Device to go on",
         facts_.adapter.name);
  }
  const native::Report report = native::read_report(error->message);
  if (error->type == WGPUErrorType_OutOfMemory || report.out_of_memory) {
    fail(Error::Kind::out_of_memory, "{} is out of memory", facts_.adapter.name);
  }
  // A shader's report is kept whole, since it says which line to blame.
  throw Error(kind, kind == Error::Kind::shader ? error->message : report.cause);
}

Handle<WGPUBuffer> Device::create_buffer(std::uint64_t size_bytes, WGPUBufferUsage usage,
                                         bool mapped) {
  const WGPUBufferDescriptor descriptor{
      .usage = usage, .size = size_bytes, .mappedAtCreation = mapped ? 1U : 0U};
  Handle<WGPUBuffer> buffer(wgpuDeviceCreateBuffer(handle(), &descriptor));
  at_place(fmt::format("cannot allocate {}", format_bytes(size_bytes)), [&] { check(); });
  ++buffers_created_;
  return buffer;
}

}  // namespace wgk::gpu
