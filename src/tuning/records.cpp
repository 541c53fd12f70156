#include "tuning/records.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>
#include <system_error>
#include <utility>
#include <vector>

#include <fmt/ranges.h>

#include "core/dtype.h"
#include "core/fail.h"
#include "lang/attributes.h"
#include "lang/json.h"
#include "package/manifest.h"
#include "plan/planner.h"

namespace wgk::tuning {
namespace {

namespace fs = std::filesystem;

/// "4096/4" stands for the multiples of 4 from 2049 to 4096, and "4096/1" for the odd sizes there.
std::string size_class(std::int64_t size) {
  constexpr std::int64_t widest_vector = 4;
  if (size <= 2) return std::to_string(size);
  return fmt::format("{}/{}", std::bit_ceil(static_cast<std::uint64_t>(size)),
                     std::gcd(size, widest_vector));
}

fs::path path_from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path user_cache_folder() {
  for (const char* name : {"XDG_CACHE_HOME", "LOCALAPPDATA"}) {
    if (fs::path folder = path_from_environment(name); !folder.empty()) return folder;
  }
  return path_from_environment("HOME") / ".cache";
}

std::vector<Record> read_or_warn(const fs::path& path,
                                 const std::function<void(std::string_view)>& on_warning) {
  try {
    return read_record_file(path);
  } catch (const Error& error) {
    on_warning(fmt::format("ignoring the tuning record {}", error.what()));
    return {};
  }
}

void store_in(const fs::path& folder, const Record& record) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail("{}: cannot make the folder: {}", folder.string(), error.message());
  write_record_file(folder / file_name(record.key), {record});
}

}  // namespace

fs::path default_folder() {
  const fs::path configured = path_from_environment("WGK_CACHE_DIR");
  return (configured.empty() ? user_cache_folder() / "wgk" : configured) / "tuning";
}

std::string shape_class(const package::Package& package, const plan::Request& request,
                        const plan::Plan& plan) {
  std::vector<std::string> parts;
  for (const plan::Slot& slot : plan.slots) {
    if (slot.role == plan::Slot::Role::scratch) continue;
    std::vector<std::string> sizes(slot.shape.size());
    std::ranges::transform(slot.shape, sizes.begin(), size_class);
    parts.push_back(fmt::format("{}={}[{}]", slot.name, slot.dtype, fmt::join(sizes, ",")));
  }
  // An attribute that is left out is in the same class as its default.
  const auto add = [&](const std::vector<package::Parameter>& declared, const Attributes& values) {
    const lang::Object given = lang::to_object(values);
    for (const package::Parameter& parameter : declared) {
      const lang::Value* found = given.find(parameter.name);
      const lang::Value& value = found != nullptr ? *found : parameter.default_value;
      if (!value.is_undefined()) parts.push_back(parameter.name + '=' + lang::to_json(value));
    }
  };
  add(package.manifest().attributes, request.options.attrs);
  add(package.manifest().args, request.options.args);
  return fmt::to_string(fmt::join(parts, " "));
}

Records::Records(fs::path folder, const Adapter& adapter,
                 std::function<void(std::string_view)> on_warning)
    : folder_(std::move(folder)), adapter_(adapter), on_warning_(std::move(on_warning)) {}

TunedPlan Records::make_plan(const package::Package& package, const plan::Request& request,
                             const plan::DeviceProfile& device) const {
  plan::Plan untuned = plan::make_plan(package, request, device);
  if (!request.options.variant.empty() || !request.options.tunables.empty()) {
    return {std::move(untuned), std::nullopt};
  }
  const std::optional<Choice> choice = find(package, shape_class(package, request, untuned));
  if (!choice) return {std::move(untuned), std::nullopt};
  try {
    return {plan::make_plan(package, with_choice(request, *choice), device), choice};
  } catch (const Error&) {
    // A class is wider than some variants' conditions.
    return {std::move(untuned), std::nullopt};
  }
}

std::optional<Choice> Records::find(const package::Package& package,
                                    const std::string& shape_class) const {
  std::error_code ignored;
  // Before the key, whose digest reads every template.
  if (!fs::exists(folder_, ignored)) return std::nullopt;
  const RecordKey key = key_of(package, shape_class);
  const fs::path path = folder_ / file_name(key);
  if (!fs::exists(path, ignored)) return std::nullopt;
  for (const Record& record : read_or_warn(path, on_warning_)) {
    if (record.key == key) return record.choice;
  }
  return std::nullopt;
}

void Records::store(const package::Package& package, const std::string& shape_class,
                    const Choice& choice) const {
  store_in(folder_, {key_of(package, shape_class), choice});
}

bool Records::remove(const package::Package& package, const std::string& shape_class) const {
  const fs::path path = folder_ / file_name(key_of(package, shape_class));
  std::error_code error;
  const bool removed = fs::remove(path, error);
  if (error) fail("{}: cannot remove the record: {}", path.string(), error.message());
  return removed;
}

RecordKey Records::key_of(const package::Package& package, const std::string& shape_class) const {
  return {adapter_.name, adapter_.backend, adapter_.driver,
          package.id(),  package.digest(), shape_class};
}

std::size_t export_records(const fs::path& folder, const fs::path& file,
                           const std::function<void(std::string_view)>& on_warning) {
  std::vector<fs::path> paths;
  std::error_code no_folder_yet;
  for (const auto& entry : fs::directory_iterator(folder, no_folder_yet)) {
    if (entry.path().extension() == ".json") paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  std::vector<Record> records;
  for (const fs::path& path : paths) {
    for (Record& record : read_or_warn(path, on_warning)) records.push_back(std::move(record));
  }
  write_record_file(file, records);
  return records.size();
}

std::size_t import_records(const fs::path& folder, const fs::path& file) {
  const std::vector<Record> records = read_record_file(file);
  for (const Record& record : records) store_in(folder, record);
  return records.size();
}

}  // namespace wgk::tuning
