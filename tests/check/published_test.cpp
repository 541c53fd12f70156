#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "cases/case_file.h"
#include "package/manifest.h"
#include "plan/planner.h"
#include "support/shared_data.h"

namespace wgk::plan {
namespace {

namespace fs = std::filesystem;

/// Plans each case, with its output shapes and then without them, and returns how many there are.
std::size_t expect_cases_plan(const package::Package& package, const fs::path& path) {
  const DeviceProfile device = simulated_device("full");
  const cases::CaseFile file = cases::read_case_file(path);
  for (const cases::Case& item : file.cases) {
    SCOPED_TRACE(path.string() + ": " + item.name);
    EXPECT_EQ(item.unknown_part, "");
    Request request = cases::to_request(item, package);
    EXPECT_NO_THROW(static_cast<void>(make_plan_without_shaders(package, request, device)));

    for (auto& [name, output] : request.options.outputs) output = {};
    const Plan plan = make_plan_without_shaders(package, request, device);
    for (const cases::Output& output : item.outputs) {
      const Slot& slot = *package::find_named(plan.slots, output.port);
      EXPECT_EQ(slot.shape, output.shape);
      EXPECT_EQ(slot.storage.dtype, output.dtype);
    }
  }
  return file.cases.size();
}

TEST(Published, EveryManifestLoadsAndEachOfItsCasesPlans) {
  WGK_SKIP_WITHOUT_SHARED_DATA();
  std::size_t case_count = 0;
  for (const auto& entry : fs::directory_iterator(testing::shared_data() / "upstream")) {
    if (!entry.is_directory()) continue;
    const auto package = package::open_path(entry.path());
    EXPECT_EQ(package->id(), entry.path().filename());
    EXPECT_THAT(package->warnings(), ::testing::IsEmpty());
    for (const char* file : {"test.json", "bench.json"}) {
      if (package->has(file)) case_count += expect_cases_plan(*package, entry.path() / file);
    }
  }
  EXPECT_GT(case_count, 0);
}

TEST(Published, TheSeedCasesPlanOnThePublishedManifests) {
  WGK_SKIP_WITHOUT_SHARED_DATA();
  const fs::path shared = testing::shared_data();
  std::size_t case_count = 0;
  for (const std::string name : {"GlobalAveragePool", "LogSoftmax", "MaxUnpool", "Pad"}) {
    case_count += expect_cases_plan(*package::open_path(shared / "upstream" / ("ai.onnx." + name)),
                                    shared / "seeds" / (name + ".bench.json"));
  }
  EXPECT_EQ(case_count, 49);
  expect_cases_plan(*package::open_path(shared / "seeds/GlobalMaxPool.manifest.json"),
                    shared / "upstream/ai.onnx.GlobalMaxPool/bench.json");
}

}  // namespace
}  // namespace wgk::plan
