#include "runtime/session.h"

#include <cstdio>
#include <utility>

#include <fmt/format.h>

#include "plan/planner.h"
#include "plan/slots.h"
#include "runtime/device_tensor.h"
#include "runtime/operator.h"

namespace wgk::runtime {
namespace {

void print_warning(std::string_view message) {
  fmt::print(stderr, "wgk: warning: {}\n", message);
}

}  // namespace

Session::Session(const DeviceOptions& options, const gpu::ContextOptions& context_options)
    : warn_(options.on_warning ? options.on_warning : print_warning), context_(context_options) {
  if (options.use_tuning) records_.emplace(tuning::default_folder(), context_.adapter(), warn_);
}

tuning::TunedPlan Session::plan(const package::Package& package,
                                const plan::Request& request) const {
  if (records_) return records_->make_plan(package, request, context_.profile());
  return {.plan = plan::make_plan(package, request, context_.profile())};
}

Kernel Session::kernel(package::PackagePtr package) {
  for (const std::string& warning : package->warnings()) warn_(warning);
  return Kernel(std::make_shared<Operator>(shared_from_this(), std::move(package)));
}

Tensor Session::upload(const HostTensor& tensor) {
  const plan::Slot slot = plan::plain_slot(tensor.dtype(), tensor.shape());
  auto uploaded = std::make_shared<DeviceTensor>(shared_from_this(), slot);
  uploaded->write(tensor);
  return Tensor(std::move(uploaded));
}

}  // namespace wgk::runtime
