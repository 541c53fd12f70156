#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "command_line.h"
#include "gpu/context.h"
#include "package/package.h"
#include "runtime/session.h"
#include "wgk/load_options.h"

namespace wgk::cli {

/// --adapter, --without, --default-limits and --no-tuning.
struct DeviceFlags {
  gpu::ContextOptions context;
  bool no_tuning = false;

  void declare(Command& command);

  /// Says on standard error if the adapter is a software one.
  [[nodiscard]] std::shared_ptr<runtime::Session> open() const;
};

/// --templates, --revision and --trust-remote-code.
struct PackageFlags {
  std::string templates;
  std::string revision;
  bool trust_remote_code = false;

  void declare(Command& command);
  /// All but --templates.
  void declare_hub_flags(Command& command);

  /// Downloads made with these show a progress bar, until the last copy of them is destroyed.
  [[nodiscard]] LoadOptions load_options() const;

  /// Opens a built-in name, a folder, a manifest file or a Hub id, and prints its warnings.
  [[nodiscard]] package::PackagePtr open(std::string_view name) const;
};

}  // namespace wgk::cli
