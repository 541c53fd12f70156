#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/files.h"
#include "harness/baseline.h"
#include "harness/clock_waker.h"
#include "harness/every_variant.h"
#include "harness/floor.h"
#include "harness/tuner.h"
#include "harness/workspace.h"
#include "lang/json.h"
#include "support/error_message.h"
#include "support/temporary_folder.h"

namespace wgk::harness {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using wgk::testing::error_message;

gpu::Context& context() {
  static gpu::Context shared;
  return shared;
}

package::PackagePtr doubler() {
  return package::open_path("tests/support/test.Double");
}

TEST(Glob, MatchesWholeNames) {
  for (const char* pattern : {"abab_c", "*", "a*c", "*ab_?", "a**b_c*", "*b*b*"}) {
    EXPECT_TRUE(matches_glob(pattern, "abab_c")) << pattern;
  }
  for (const char* pattern : {"", "abab", "b*", "*ab", "abab_c?", "*b*b*b*"}) {
    EXPECT_FALSE(matches_glob(pattern, "abab_c")) << pattern;
  }
}

TEST(Timing, GivesTheMedianAndTheInterquartileRange) {
  const Timing timing = summarise({1000, 9, 10, 11, 1});
  EXPECT_DOUBLE_EQ(timing.median_us, 10);
  EXPECT_DOUBLE_EQ(timing.spread, 0.2);
}

TEST(Timing, WaitsForTheClocksAndHidesTheCostOfABatch) {
  double elapsed_s = 0;
  const auto gpu_with_slow_start = [&](std::size_t calls) {
    const double call_s = elapsed_s < 0.015 ? 30e-6 : 10e-6;
    const double batch_s = 5e-6 + call_s * static_cast<double>(calls);
    elapsed_s += batch_s;
    return batch_s;
  };
  EXPECT_NEAR(measure(gpu_with_slow_start, thorough).median_us, 10, 0.1);
  EXPECT_LT(elapsed_s, 0.04);
}

TEST(Timing, EndsSoonForACallThatIsVerySlowOrTakesNoTime) {
  std::size_t total_calls = 0;
  const auto slow = [&](std::size_t calls) {
    total_calls += calls;
    return static_cast<double>(calls);
  };
  EXPECT_EQ(measure(slow, thorough).median_us, 1e6);
  EXPECT_EQ(total_calls, 4U);
  EXPECT_GT(measure([](std::size_t) { return 0.0; }, thorough).median_us, 0);
}

/// As a browser rounds timestamps.
double on_a_coarse_clock(double seconds) {
  constexpr double tick_s = 65.536e-6;
  return std::floor(seconds / tick_s) * tick_s;
}

TEST(Timing, FindsTheFastestKernelOnACoarseClock) {
  const std::vector call_s{3e-6, 1.1e-6, 2e-6};
  const auto time_calls = [&](std::size_t kernel, std::size_t calls) {
    return on_a_coarse_clock(call_s[kernel] * static_cast<double>(calls));
  };
  EXPECT_NEAR(measure_fastest(call_s.size(), time_calls, 0.004).median_us, 1.1, 0.02);
}

TEST(FullSpeed, WaitsForTheClocksToRiseButNotForEver) {
  double call_s = 60e-6;
  double speedup = 1;
  const auto time_calls = [&](std::size_t calls) {
    call_s = std::max(60e-6, call_s / speedup);
    return on_a_coarse_clock(call_s * static_cast<double>(calls));
  };
  FullSpeed speed;
  speed.learn(time_calls);
  EXPECT_NEAR(speed.call_s, 60e-6, 2e-6);

  call_s = 360e-6;
  speedup = 1.1;
  EXPECT_TRUE(speed.regain(time_calls));
  EXPECT_LT(call_s, 65e-6);

  call_s = 360e-6;
  speedup = 1;
  EXPECT_FALSE(speed.regain(time_calls));
  EXPECT_TRUE(speed.regain(time_calls)) << "the slower speed is the new normal";
}

TEST(Baseline, ReadsVersion1AndJudgesBeyondTheNoise) {
  const testing::TemporaryFolder folder;
  const auto path = folder.path() / "old.json";
  write_file_atomically(path, R"({"version": 1, "adapter": {"name": "GPU"}, "cases": [
      {"op": "a.B", "name": "steady", "kernel_us": 100, "spread": 0.01},
      {"op": "a.B", "name": "noisy", "kernel_us": 100, "spread": 0.2},
      {"op": "a.B", "name": "twice", "kernel_us": null, "spread": null},
      {"op": "a.B", "name": "twice", "kernel_us": 7, "spread": 0}]})");
  const auto verdict = [&](const char* name, double now_us) {
    return to_string(Baseline(path).compare("a.B", name, Timing{now_us, 0.01})->verdict);
  };
  EXPECT_EQ(verdict("steady", 110), "slower");
  EXPECT_EQ(verdict("steady", 103), "same");
  EXPECT_EQ(verdict("steady", 90), "faster");
  EXPECT_EQ(verdict("noisy", 110), "same");

  Baseline baseline(path);
  EXPECT_FALSE(baseline.compare("a.C", "steady", Timing{1}));
  EXPECT_FALSE(baseline.compare("a.B", "twice", Timing{1}));
  EXPECT_EQ(baseline.compare("a.B", "twice", Timing{1})->earlier_us, 7);

  write_file_atomically(path, R"({"version": 2})");
  EXPECT_THAT(error_message([&] { return Baseline(path); }), HasSubstr("old.json: version: is 2"));
}

/// Small enough that a few thousand vectors need several pieces and a folded grid.
constexpr plan::Limits tight_limits{.max_storage_buffer_binding_size = 32 << 10,
                                    .max_compute_workgroups_per_dimension = 3};

/// Runs a floor plan on zeros, but for `word` at one position of each piece of the input.
std::vector<std::vector<std::uint32_t>> run_floor(const plan::Plan& plan, double position,
                                                  std::uint32_t word) {
  Tensors inputs;
  for (const plan::Slot& slot : plan.slots) {
    if (slot.role != plan::Slot::Role::input) continue;
    std::vector<std::uint32_t> words(slot.shape[0]);
    words[static_cast<std::size_t>(position * static_cast<double>(words.size() - 1))] = word;
    inputs.emplace(slot.name, HostTensor(slot.shape, words));
  }
  VariantRun run;
  Workspace(context(), plan, inputs).run_checked(plan, Poison::always, run.outputs);
  std::vector<std::vector<std::uint32_t>> pieces;
  for (const auto& [name, tensor] : run.outputs) pieces.push_back(run.output<std::uint32_t>(name));
  return pieces;
}

TEST(Floor, WritesEveryByteWhateverItReads) {
  for (const std::uint32_t vectors_per_thread : {1U, 4U}) {
    for (const Traffic traffic :
         {Traffic{0, 4}, Traffic{16, 100'004}, Traffic{100'000, 90'000}, Traffic{100'000, 500}}) {
      std::uint64_t zero_bytes = 0;
      for (const auto& piece :
           run_floor(floor_plan(traffic, vectors_per_thread, tight_limits), 0, 0)) {
        zero_bytes += 4 * std::ranges::count(piece, 0U);
      }
      EXPECT_EQ(zero_bytes, (traffic.written_bytes + 15) / 16 * 16) << traffic.read_bytes;
    }
  }
}

TEST(Floor, ReadsEverywhereThoughItWritesNothing) {
  constexpr std::uint32_t word_that_is_stored = 0x9e3779b9;
  for (const std::uint32_t vectors_per_thread : {1U, 4U}) {
    const plan::Plan plan = floor_plan({100'004, 0}, vectors_per_thread, tight_limits);
    ASSERT_EQ(plan.passes.size(), 4U);
    for (const double position : {0.0, 0.2, 0.37, 0.5, 0.81, 1.0}) {
      for (const auto& piece : run_floor(plan, position, word_that_is_stored)) {
        EXPECT_THAT(piece, ::testing::Contains(word_that_is_stored)) << position;
      }
    }
  }
}

TEST(Workspace, NoticesAWritePastTheEndOfAnOutput) {
  plan::Plan plan = floor_plan({64, 64}, 1, {});
  plan.slots[1].shape = {12};
  plan.slots[1].size_bytes = 48;
  EXPECT_EQ(error_message([&] { return run_floor(plan, 0, 0); }),
            "dst0: the kernel wrote past its end");
}

TEST(EveryVariant, GivesTheOutputsOfEachEligibleOne) {
  const auto runs = run_every_variant(context(), *doubler(), context().profile(),
                                      {{"x", HostTensor({2}, std::vector{1.5F, -4.0F})}});
  ASSERT_EQ(runs.size(), 2U);
  EXPECT_EQ(runs[0].variant_id, "pairs");
  EXPECT_EQ(runs[1].variant_id, "single");
  for (const VariantRun& run : runs) EXPECT_THAT(run.output<float>("y"), ElementsAre(3, -8));
}

/// Tunes test.Double with a made-up clock. The default for these lengths is "pairs" with 64 lanes.
class TunerTest : public ::testing::Test {
 protected:
  /// Is given a plan's variant and lanes, such as "single 32", and its number of elements.
  using Clock = std::function<Timing(const std::string& label, std::int64_t length)>;

  static Clock favouring(const std::string& favourite, const Timing& time) {
    return [=](const std::string& label, std::int64_t) {
      return label == favourite ? time : Timing{10};
    };
  }

  std::vector<TuneResult> tune(const Clock& clock, const std::vector<int>& lengths = {64},
                               bool dry_run = false) {
    lang::List items;
    for (const int length : lengths) {
      items.push_back(lang::parse_json(fmt::format(
          R"({{"name": "c", "inputs": {{"x": {{"dtype": "float32", "shape": [{}]}}}}}})", length)));
    }
    const lang::Value space = lang::parse_json(
        R"({"WORKGROUP_SIZE": [32, 64, 0], "FACTOR": [2, 3], "UNUSED": [0, 1], "UNKNOWN": [1]})");
    const lang::Object file{{"cases", items}, {"tunableSpace", space}};
    suites = {{package, cases::parse_case_file(file, "bench.json", cases::FileKind::bench)}};

    const auto time = [&](Workspace&, const plan::Plan& plan, const Effort&) {
      const bool narrow = plan.passes[0].shader->wgsl.find("size(32)") != std::string::npos;
      return clock(plan.variant_id + (narrow ? " 32" : " 64"), plan.slots[0].shape[0]);
    };
    Tuner tuner(context(), records, {.dry_run = dry_run, .time = time});
    std::vector<TuneResult> results;
    for_each_sample(suites, context().profile(), {},
                    [&](Sample& sample) { results.push_back(tuner.tune(sample)); });
    return results;
  }

  [[nodiscard]] std::string variant_of_a_call() const {
    const plan::Request request{.inputs = {{"x", {DType::float32, {64}}}}};
    return records.make_plan(*package, request, context().profile()).plan.variant_id;
  }

  const testing::TemporaryFolder folder;
  const package::PackagePtr package = doubler();
  const tuning::Records records{folder.path(), context().adapter(), {}};
  std::vector<Suite> suites;
};

TEST_F(TunerTest, TimesEachDistinctCorrectPlanAndRecordsAClearWinner) {
  const TuneResult result = tune(favouring("single 32", {5})).at(0);

  std::vector<std::string> rejections;
  for (const Candidate& candidate : result.candidates) {
    if (!candidate.timing) rejections.push_back(candidate.rejection);
  }
  EXPECT_EQ(result.candidates.size() - rejections.size(), 4U);
  EXPECT_THAT(rejections, ::testing::Contains(HasSubstr("elements differ")).Times(4));
  EXPECT_THAT(rejections, ::testing::Contains(HasSubstr("dispatch")));
  EXPECT_EQ(result.record, RecordChange::stored);
  const tuning::Choice choice = records.find(*package, result.shape_class).value();
  EXPECT_EQ(choice.variant_id, "single");
  EXPECT_EQ(std::get<double>(choice.tunables.at("WORKGROUP_SIZE").value()), 32);
  EXPECT_EQ(std::get<double>(choice.tunables.at("FACTOR").value()), 2);
}

TEST_F(TunerTest, KeepsNoWinnerWithinTheNoiseOrByLuck) {
  EXPECT_FALSE(tune(favouring("single 32", {9.8})).at(0).winner);
  EXPECT_FALSE(tune(favouring("single 32", {8, 0.3})).at(0).winner);
  int turns = 0;
  const auto fast_at_first = [&](const std::string& label, std::int64_t) {
    return Timing{label == "single 32" && ++turns <= 2 ? 5.0 : 10.0};
  };
  EXPECT_FALSE(tune(fast_at_first).at(0).winner);
  EXPECT_EQ(variant_of_a_call(), "pairs");
}

TEST_F(TunerTest, RetuningWithoutAWinnerRemovesTheRecordUnlessItIsADryRun) {
  EXPECT_TRUE(tune(favouring("single 64", {5}), {64}, true).at(0).winner);
  EXPECT_EQ(variant_of_a_call(), "pairs");
  tune(favouring("single 64", {5}));
  tune(favouring("pairs 64", {5}), {64}, true);
  EXPECT_EQ(variant_of_a_call(), "single");

  EXPECT_EQ(tune(favouring("pairs 64", {5})).at(0).record, RecordChange::removed);
  EXPECT_EQ(variant_of_a_call(), "pairs");
}

TEST_F(TunerTest, ALaterCaseOfTheClassRemovesARecordOnlyIfItSuffers) {
  for (const double later_us : {10.0, 20.0}) {
    const auto clock = [&](const std::string& label, std::int64_t length) {
      if (label != "single 64") return Timing{10};
      return Timing{length == 64 ? 5 : later_us};
    };
    tune(clock, {64, 60});
    EXPECT_EQ(variant_of_a_call(), later_us > 10 ? "pairs" : "single");
  }
}

}  // namespace
}  // namespace wgk::harness
