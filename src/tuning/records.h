#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "package/package.h"
#include "plan/device_profile.h"
#include "plan/plan.h"
#include "plan/request.h"
#include "tuning/record_file.h"
#include "wgk/device.h"

namespace wgk::tuning {

struct TunedPlan {
  plan::Plan plan;
  std::optional<Choice> choice;  ///< Set if a record shaped the plan.
};

/// $WGK_CACHE_DIR/tuning, else wgk/tuning in the user's cache folder.
[[nodiscard]] std::filesystem::path default_folder();

/// Names the requests that share a record: those with the same ports, dtypes and attributes, whose
/// sizes round up to the same power of two and are equally aligned. `plan` is any for `request`.
[[nodiscard]] std::string shape_class(const package::Package& package, const plan::Request& request,
                                      const plan::Plan& plan);

/// `request`, with the variant forced and the tunables laid over its own.
[[nodiscard]] plan::Request with_choice(plan::Request request, const Choice& choice);

/// The tuning records of one adapter and driver. Each is a file of its own that is replaced
/// atomically, so threads and processes need no lock.
class Records {
 public:
  Records(std::filesystem::path folder, const Adapter& adapter,
          std::function<void(std::string_view)> on_warning);

  /// make_plan with the record for this request's class, if there is one, it fits the request,
  /// and the request sets no variant or tunable itself.
  [[nodiscard]] TunedPlan make_plan(const package::Package& package, const plan::Request& request,
                                    const plan::DeviceProfile& device) const;

  /// Warns about a damaged record, and ignores it.
  [[nodiscard]] std::optional<Choice> find(const package::Package& package,
                                           const std::string& shape_class) const;
  void store(const package::Package& package, const std::string& shape_class,
             const Choice& choice) const;
  /// Says whether there was one.
  bool remove(const package::Package& package, const std::string& shape_class) const;

 private:
  [[nodiscard]] RecordKey key_of(const package::Package& package,
                                 const std::string& shape_class) const;

  std::filesystem::path folder_;
  Adapter adapter_;
  std::function<void(std::string_view)> on_warning_;
};

/// Gathers the records in `folder`, of every adapter, into one file. Returns how many.
std::size_t export_records(const std::filesystem::path& folder, const std::filesystem::path& file,
                           const std::function<void(std::string_view)>& on_warning);

/// Adds an exported file's records to `folder`, or none if the file is damaged. Returns how many.
std::size_t import_records(const std::filesystem::path& folder, const std::filesystem::path& file);

}  // namespace wgk::tuning
