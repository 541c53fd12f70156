// Runs and times a model through the public API, for on_wgk.py. workload.py defines the method.
//
//   time_model MODEL SECONDS FOLDER...
//
// Each folder is one feed, with NAME.npy for each input. Its first output is saved as FOLDER.npy.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "core/tensor_file.h"
#include "wgk/wgk.h"

namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr std::size_t min_passes = 3;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

wgk::Inputs read_feed(const fs::path& folder) {
  wgk::Inputs feed;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    feed.emplace(file.stem().string(), wgk::read_tensor_file(file, ""));
  }
  return feed;
}

struct Pass {
  std::vector<wgk::HostTensor> outputs;
  std::vector<double> seconds;

  /// A decoder's prompt does not count.
  [[nodiscard]] double ms_each() const {
    const auto timed = std::span(seconds).subspan(seconds.size() > 1 ? 1 : 0);
    return 1e3 * std::accumulate(timed.begin(), timed.end(), 0.0) /
           static_cast<double>(timed.size());
  }
};

/// Each run's cache goes to the next one, and stays on the GPU.
Pass run_pass(const wgk::Model& model, const std::vector<wgk::Inputs>& feeds) {
  constexpr std::string_view present = "present.";
  Pass pass;
  wgk::Inputs cache;
  for (const wgk::Inputs& feed : feeds) {
    const Clock::time_point start = Clock::now();
    cache.insert(feed.begin(), feed.end());
    const wgk::Outputs outputs = model.run(cache);
    cache.clear();
    for (const auto& [name, tensor] : outputs) {
      if (!name.starts_with(present)) continue;
      cache.emplace("past_key_values." + name.substr(present.size()), tensor);
    }
    pass.outputs.push_back(outputs.at(model.outputs().front().name).to_host());
    pass.seconds.push_back(seconds_since(start));
  }
  return pass;
}

void time_model(const std::string& name, double seconds, const std::vector<std::string>& folders) {
  std::vector<wgk::Inputs> feeds(folders.size());
  std::ranges::transform(folders, feeds.begin(), read_feed);
  const wgk::Device device;

  Clock::time_point start = Clock::now();
  const wgk::Model model(device, name);
  double load_seconds = seconds_since(start);
  Pass pass = run_pass(model, feeds);
  load_seconds += pass.seconds.front();
  const double first_pass_ms = pass.ms_each();

  std::vector<double> samples;
  start = Clock::now();
  while (seconds > 0 && (samples.size() < min_passes || seconds_since(start) < seconds)) {
    pass = run_pass(model, feeds);
    samples.push_back(pass.ms_each());
  }
  std::ranges::sort(samples);

  for (std::size_t index = 0; index < folders.size(); ++index) {
    wgk::write_tensor_files({{folders[index] + ".npy", "", pass.outputs[index]}});
  }
  const wgk::ModelMemory memory = model.memory();
  fmt::print(R"({{"load_seconds": {}, "first_pass_ms": {}, "ms": {}, "memory": )"
             R"({{"weights_bytes": {}, "largest_live_set_bytes": {}, "peak_bytes": {}}}}})"
             "\n",
             load_seconds, first_pass_ms,
             samples.empty() ? first_pass_ms : samples[samples.size() / 2], memory.weights_bytes,
             memory.largest_live_set_bytes, memory.peak_bytes);
}

}  // namespace

int main(int count, char** words) {
  if (count < 4) {
    std::fputs("usage: time_model MODEL SECONDS FOLDER...\n", stderr);
    return 2;
  }
  try {
    time_model(words[1], std::stod(words[2]), {words + 3, words + count});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
