#include "gpu/context.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <fstream>
#include <numeric>
#include <random>
#include <thread>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "gpu/buffer_pool.h"
#include "gpu/command_stream.h"
#include "gpu/staging.h"
#include "package/package.h"
#include "plan/planner.h"
#include "support/error_message.h"

namespace wgk::gpu {
namespace {

using testing::error_message;
using ::testing::HasSubstr;

constexpr std::uint64_t mib = 1 << 20;

std::vector<std::byte> random_bytes(std::size_t size, std::mt19937& random) {
  std::vector<std::uint32_t> words(size / 4 + 1);
  std::ranges::generate(words, std::ref(random));
  const auto bytes = std::as_bytes(std::span(words)).first(size);
  return {bytes.begin(), bytes.end()};
}

TEST(CommandStream, FinishReturnsOnlyOnceTheWorkHasRun) {
  Device device({});
  CommandStream stream(device);
  const auto buffer = device.create_buffer(64 * mib, WGPUBufferUsage_CopyDst);
  for (int round = 0; round < 8; ++round) stream.clear({buffer.get()}, 64 * mib);
  stream.submit();
  static std::atomic<bool> has_run;  // It must outlive a callback that comes too late.
  wgpuQueueOnSubmittedWorkDone(
      device.queue(),
      {.mode = WGPUCallbackMode_AllowSpontaneous,
       .callback = [](WGPUQueueWorkDoneStatus, WGPUStringView, void*, void*) { has_run = true; }});
  stream.clear({buffer.get()}, 4);

  stream.finish();

  EXPECT_TRUE(has_run);
}

TEST(Transfers, KeepEveryByteAroundEachChunkBoundary) {
  constexpr std::size_t chunk = Staging::chunk_bytes;
  Context context;
  std::mt19937 random(1);
  std::vector<std::pair<BufferView, std::vector<std::byte>>> written;
  // All are written before any is read, so that the chunks are shared and reused.
  for (const std::size_t size :
       std::initializer_list<std::size_t>{0, 1, 6, mib - 2, mib + 1, chunk, chunk + 4, 2,
                                          (Staging::chunks_each_way + 1) * chunk + 3}) {
    written.emplace_back(context.allocate(size), random_bytes(size, random));
    context.write(written.back().first, written.back().second);
  }
  for (const auto& [view, bytes] : written) {
    std::vector<std::byte> read(bytes.size());
    context.read(view, read);
    EXPECT_TRUE(read == bytes) << bytes.size() << " bytes";
  }
}

TEST(Transfers, OneReadFillsSeveralRangesOfAnySize) {
  Context context;
  std::mt19937 random(2);
  std::deque<std::vector<std::byte>> written;
  std::deque<std::vector<std::byte>> read;
  std::vector<Readback> readbacks;
  for (const std::size_t size :
       std::initializer_list<std::size_t>{1, 0, 6, 2 * mib - 13, 3, 3 * mib + 1, 2}) {
    readbacks.push_back({context.allocate(size), read.emplace_back(size)});
    context.write(readbacks.back().source, written.emplace_back(random_bytes(size, random)));
  }

  context.read(readbacks);

  EXPECT_TRUE(read == written);
}

TEST(Transfers, ACheckpointMayReadOnAnotherThreadOrEndTheWait) {
  Context context;
  const BufferView ones = context.allocate(4);
  const BufferView twos = context.allocate(4);
  const auto word_of = [&](const BufferView& view, const Checkpoint& checkpoint = {}) {
    std::array<std::uint32_t, 1> word{};
    context.read(std::array{Readback{view, std::as_writable_bytes(std::span(word))}}, checkpoint);
    return word[0];
  };
  const std::array<std::uint32_t, 2> words{1, 2};
  context.write(ones, std::as_bytes(std::span(words).first(1)));
  context.write(twos, std::as_bytes(std::span(words).last(1)));
  const BufferView large = context.allocate(64 * mib);

  context.clear(large);
  std::uint32_t inner = 0;
  EXPECT_EQ(word_of(ones, [&] { std::thread([&] { inner = word_of(twos); }).join(); }), 1U);
  EXPECT_EQ(inner, 2U);

  context.clear(large);
  EXPECT_THROW(word_of(ones, [] { throw std::runtime_error("stop"); }), std::runtime_error);
  EXPECT_EQ(word_of(twos), 2U);
}

TEST(Context, AWaitWithNoWorkReturns) {
  Context context;
  int checkpoints = 0;
  context.wait([&] { ++checkpoints; });
  context.wait();
  EXPECT_EQ(checkpoints, 0);
}

TEST(Transfers, TakeEffectInOrder) {
  Context context;
  const BufferView first = context.allocate(4);
  const BufferView second = context.allocate(4);
  std::array<std::uint32_t, 1> word{1};
  context.write(first, std::as_bytes(std::span(word)));
  context.copy(first, second);
  word = {2};
  context.write(first, std::as_bytes(std::span(word)));

  context.read(second, std::as_writable_bytes(std::span(word)));
  EXPECT_EQ(word[0], 1U);
}

TEST(Pool, HoldsNoMoreThanItsBound) {
  Context context;
  for (std::uint64_t size = 40 * mib; size < 140 * mib; size += 10 * mib) {
    static_cast<void>(context.allocate(size));
    EXPECT_LE(context.counters().pooled_bytes, BufferPool::usual_spare_bytes);
  }
  EXPECT_GT(context.counters().pooled_bytes, 0U);
  EXPECT_EQ(context.counters().live_bytes, 0U);
}

TEST(Pool, ReallyFreesTheBuffersOfEachNewPlan) {
  // A software adapter's buffers are part of the process's own size.
  const auto process_bytes = [] {
    std::int64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    return pages * 4096;
  };
  Context context;
  if (context.adapter().type != "software" || process_bytes() == 0) GTEST_SKIP() << "cannot tell";
  const plan::Plan plan =
      plan::make_plan(*package::find_builtin("LogSoftmax"), {.inputs = {{"x", {.shape = {8, 8}}}}},
                      context.profile());
  std::int64_t with_a_full_pool = 0;
  for (std::uint64_t call = 0; call < 20; ++call) {
    context.run(*context.prepare(plan),
                std::array{context.allocate((40 + 2 * call) * mib), context.allocate(256)});
    context.wait();
    if (call == 7) with_a_full_pool = process_bytes();
  }
  EXPECT_LT(process_bytes() - with_a_full_pool, std::int64_t{400} << 20);
}

TEST(Pool, RefusesABufferOverTheLimitWithBothSizes) {
  Context context({.default_limits = true});
  EXPECT_THAT(error_message([&] { return context.allocate(300 * mib); }),
              AllOf(HasSubstr("300 MiB"), HasSubstr("256 MiB")));
}

TEST(Context, ABufferMayOutliveIt) {
  BufferView view = Context().allocate(16);
  EXPECT_NE(view.buffer->handle, nullptr);
  view = {};
}

TEST(Context, GoesWithoutFeaturesOnRequest) {
  const Context context({.disabled_features = {"subgroups", "shader-f16", "timestamp-query"}});
  EXPECT_THAT(context.profile().features, ::testing::IsEmpty());
  EXPECT_THAT(error_message([] { return Context({.disabled_features = {"f16"}}).counters(); }),
              HasSubstr("the features are shader-f16"));
}

TEST(Context, ListsTheAdaptersWhenNoneMatches) {
  EXPECT_THAT(error_message([] { return Context({.adapter = "abacus"}).counters(); }),
              AllOf(HasSubstr("\"abacus\""), HasSubstr(list_adapters().at(0).adapter.name)));
}

TEST(Context, ALostDeviceIsAnErrorAndANewOneWorks) {
  Device device({});
  CommandStream stream(device);
  const auto buffer = device.create_buffer(16, WGPUBufferUsage_CopyDst);
  stream.clear({buffer.get(), 0}, 16);
  wgpuDeviceDestroy(device.handle());

  EXPECT_THAT(error_message([&] { stream.finish(); }), HasSubstr("is lost"));
  EXPECT_THAT(error_message([&] { return device.create_buffer(16, WGPUBufferUsage_CopyDst); }),
              HasSubstr("is lost"));
  EXPECT_EQ(Context().allocate(16).size_bytes, 16U);
}

// It fills the whole GPU, so it runs only with --gtest_also_run_disabled_tests.
TEST(Context, DISABLED_RecoversFromRunningOutOfMemory) {
  Context context;
  if (context.adapter().type != "discrete") GTEST_SKIP() << "its memory is the host's";
  try {
    std::vector<BufferView> held;
    while (held.size() < 1024) held.push_back(context.allocate(250 * mib));
    FAIL() << "250 GiB fitted";
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), Error::Kind::out_of_memory) << error.what();
  }

  const BufferView view = context.allocate(400 * mib);
  std::array<std::byte, 4> bytes{std::byte{7}};
  context.write(view, bytes);
  bytes = {};
  context.read(view, bytes);
  EXPECT_EQ(bytes[0], std::byte{7});
}

}  // namespace
}  // namespace wgk::gpu
