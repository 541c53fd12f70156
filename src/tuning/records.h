#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "package/package.h"
#include "plan/device_profile.h"
#include "plan/plan.h"
#include "plan/request.h"
#include "wgk/attribute.h"
#include "wgk/device.h"

namespace wgk::tuning {

/// What `wgk tune` found best for a class of requests.
struct Choice {
  std::string variant_id;
  Attributes tunables;
};

struct TunedPlan {
  plan::Plan plan;
  std::optional<Choice> choice;  ///< Set if a record shaped the plan.
};

/// $WGK_CACHE_DIR/tuning, else wgk/tuning in the user's cache folder.
[[nodiscard]] std::filesystem::path default_folder();

/// The tuning records of one adapter and driver. Safe to use from several threads.
class Records {
 public:
  Records(std::filesystem::path folder, const Adapter& adapter,
          std::function<void(std::string_view)> on_warning);

  /// make_plan with the record for this request's class, if there is one, it fits the request,
  /// and the request sets no variant or tunable itself.
  [[nodiscard]] TunedPlan make_plan(const package::Package& package, const plan::Request& request,
                                    const plan::DeviceProfile& device) const;
};

}  // namespace wgk::tuning
