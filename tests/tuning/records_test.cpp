#include "tuning/records.h"

#include <thread>

#include <gmock/gmock.h>

#include "core/files.h"
#include "plan/planner.h"
#include "support/temporary_folder.h"

namespace wgk::tuning {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

plan::Request request_of(Shape shape, DType dtype = DType::float32, CallOptions options = {}) {
  return {.inputs = {{"x", {dtype, std::move(shape)}}}, .options = std::move(options)};
}

class Tuning : public ::testing::Test {
 protected:
  [[nodiscard]] std::string class_of(const plan::Request& request) const {
    return shape_class(*package, request, plan::make_plan(*package, request, device));
  }
  [[nodiscard]] Records records_of(const Adapter& adapter) {
    return {folder, adapter, [this](std::string_view text) { warnings.emplace_back(text); }};
  }
  [[nodiscard]] std::string variant_for(const plan::Request& request) const {
    return records.make_plan(*package, request, device).plan.variant_id;
  }
  [[nodiscard]] std::filesystem::path only_file() const {
    return std::filesystem::directory_iterator(folder)->path();
  }

  const testing::TemporaryFolder temporary;
  const std::filesystem::path folder = temporary.path() / "tuning";
  const package::PackagePtr package = package::open_path("tests/support/test.Double");
  const plan::DeviceProfile device = plan::simulated_device("full");
  std::vector<std::string> warnings;
  const Records records = records_of({.name = "GPU", .driver = "1.0"});
  /// By default it runs on the variant "pairs".
  const plan::Request even = request_of({4096});
};

TEST_F(Tuning, AClassHoldsNeighboursOfTheSameAlignmentDtypeAndAttributes) {
  const std::string name = class_of(even);
  EXPECT_EQ(name, "x=float32[4096/4] y=float32[4096/4] fault=\"none\"");

  EXPECT_EQ(class_of(request_of({2052})), name);
  EXPECT_EQ(class_of(request_of({4096}, DType::float32, {.attrs = {{"fault", "none"}}})), name);
  EXPECT_EQ(class_of(request_of({4096}, DType::float32, {.outputs = {{"y", {Shape{4096}}}}})),
            name);
  for (const plan::Request& other :
       {request_of({4095}), request_of({4094}), request_of({4100}), request_of({2048}),
        request_of({1, 4096}), request_of({4096}, DType::float16),
        request_of({4096}, DType::float32, {.attrs = {{"fault", "skips_zeros"}}}),
        request_of({4096}, DType::float32, {.outputs = {{"finite", {}}}})}) {
    EXPECT_NE(class_of(other), name);
  }
}

TEST_F(Tuning, ARecordShapesTheCallsOfItsClassUntilItIsRemoved) {
  records.store(*package, class_of(even), {"single", {{"WORKGROUP_SIZE", 32}}});

  const TunedPlan tuned = records.make_plan(*package, request_of({4000}), device);
  EXPECT_TRUE(tuned.choice);
  EXPECT_EQ(tuned.plan.variant_id, "single");
  EXPECT_THAT(tuned.plan.passes.at(0).workgroups, ElementsAre(125, 1, 1));
  EXPECT_EQ(variant_for(request_of({8192})), "pairs");
  EXPECT_EQ(variant_for(request_of({4096}, DType::float32, {.tunables = {{"UNUSED", 1}}})),
            "pairs");

  EXPECT_TRUE(records.remove(*package, class_of(even)));
  EXPECT_FALSE(records.remove(*package, class_of(even)));
  EXPECT_EQ(variant_for(even), "pairs");
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Tuning, ARecordIsForOneAdapterDriverAndPackage) {
  records.store(*package, class_of(even), {"single"});
  write_file_atomically(temporary.path() / "double.wgsl.jinja", "// Edited.");
  const auto edited = package::open_path("tests/support/test.Double", temporary.path());

  EXPECT_TRUE(records_of({.name = "GPU", .driver = "1.0"}).find(*package, class_of(even)));
  EXPECT_FALSE(records_of({.name = "GPU", .driver = "1.1"}).find(*package, class_of(even)));
  EXPECT_FALSE(records_of({.name = "CPU", .driver = "1.0"}).find(*package, class_of(even)));
  EXPECT_FALSE(records.find(*edited, class_of(even)));
}

TEST_F(Tuning, ARecordThatDoesNotPlanGivesWayToTheDefault) {
  for (const Choice& stale : {Choice{"gone"}, Choice{"masked"}, Choice{"single", {{"GONE", 1}}}}) {
    records.store(*package, class_of(even), stale);
    const TunedPlan tuned = records.make_plan(*package, even, device);
    EXPECT_FALSE(tuned.choice) << stale.variant_id;
    EXPECT_EQ(tuned.plan.variant_id, "pairs");
  }
}

TEST_F(Tuning, ADamagedOrNewerRecordIsIgnoredWithAWarning) {
  records.store(*package, class_of(even), {"single"});
  for (const char* text : {"", R"({"version": 1, "rec)", "[]", R"({"version": 1, "records": [{}]})",
                           R"({"version": 2, "records": []})"}) {
    write_file_atomically(only_file(), text);
    warnings.clear();
    EXPECT_EQ(variant_for(even), "pairs");
    EXPECT_THAT(warnings, ElementsAre(HasSubstr(only_file().string()))) << text;
  }
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("version is 2")));
}

TEST_F(Tuning, AReaderSeesWholeRecordsWhileOthersWrite) {
  const std::string name = class_of(even);
  const auto write = [&] {
    for (int i = 0; i < 20; ++i) records.store(*package, name, {"single", {{"UNUSED", i}}});
  };
  records.store(*package, name, {"single"});
  std::thread first(write);
  std::thread second(write);
  for (int i = 0; i < 200; ++i) EXPECT_TRUE(records.find(*package, name));
  first.join();
  second.join();
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Tuning, ExportedRecordsServeAnotherFolder) {
  const auto file = temporary.path() / "records.json";
  records.store(*package, class_of(even), {"single"});
  records.store(*package, class_of(request_of({8})), {"single"});
  EXPECT_EQ(export_records(folder, file, {}), 2U);
  std::filesystem::remove_all(folder);

  EXPECT_EQ(import_records(folder, file), 2U);
  EXPECT_EQ(variant_for(even), "single");
}

TEST_F(Tuning, AVersion1FileKeepsItsMeaningAndItsName) {
  const auto file = temporary.path() / "records.json";
  write_file_atomically(file, R"({"version": 1, "records": [{
      "adapter": "GPU", "backend": "vulkan", "driver": "1.0", "op": "a.B", "package_digest": "d",
      "shape_class": "x=float32[8/4]", "variant": "v", "tunables": {"N": 4}}]})");
  import_records(folder, file);

  EXPECT_EQ(only_file().filename(), "6faf24da87d12aa9.json");
  const Record record = read_record_file(only_file()).at(0);
  EXPECT_EQ(record.key, (RecordKey{"GPU", "vulkan", "1.0", "a.B", "d", "x=float32[8/4]"}));
  EXPECT_EQ(record.choice.variant_id, "v");
  EXPECT_EQ(std::get<double>(record.choice.tunables.at("N").value()), 4);
}

}  // namespace
}  // namespace wgk::tuning
