#include "shared_options.h"

#include <fmt/format.h>

#include "hub/open_package.h"
#include "terminal.h"

namespace wgk::cli {

void DeviceFlags::declare(Command& command) {
  command.option("--adapter", "INDEX|NAME", context.adapter,
                 "An adapter from `wgk devices`; the default is $WGK_ADAPTER, else the best");
  command.option("--without", "FEATURE", context.disabled_features,
                 "Go without shader-f16, subgroups or timestamp-query");
  command.flag("--default-limits", context.default_limits,
               "Keep to the limits that every WebGPU device guarantees");
  command.flag("--no-tuning", no_tuning, "Ignore what `wgk tune` has recorded");
}

std::shared_ptr<runtime::Session> DeviceFlags::open() const {
  const DeviceOptions options{.use_tuning = !no_tuning, .on_warning = warn};
  auto session = std::make_shared<runtime::Session>(options, context);
  const Adapter& adapter = session->context().adapter();
  if (adapter.type == "software") {
    note(fmt::format("note: running on the CPU, with the software adapter {}", adapter.name));
  }
  return session;
}

void PackageFlags::declare(Command& command) {
  command.option("--templates", "DIR", templates, "Look here first for the package's templates");
  declare_hub_flags(command);
}

void PackageFlags::declare_hub_flags(Command& command) {
  command.option("--revision", "REVISION", revision, "For a Hub id: a branch, tag or commit");
  command.flag("--trust-remote-code", trust_remote_code,
               "For a Hub id: allow a publisher other than webgpu-kernels");
}

LoadOptions PackageFlags::load_options() const {
  const auto bar = std::make_shared<ProgressBar>();
  return {
      .templates = templates,
      .revision = revision,
      .trust_remote_code = trust_remote_code,
      .on_progress = [bar](auto file, auto done, auto total) { bar->update(file, done, total); }};
}

package::PackagePtr PackageFlags::open(std::string_view name) const {
  package::PackagePtr package = hub::open_package(name, load_options());
  for (const std::string& warning : package->warnings()) warn(warning);
  return package;
}

}  // namespace wgk::cli
