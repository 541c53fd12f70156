#include <cmath>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/elements.h"
#include "operators/operator_test.h"
#include "support/error_message.h"

namespace wgk::testing {
namespace {

/// Noise whose sums over `length` points are near 1, where the tolerance is a few rounding steps.
HostTensor quiet_noise(Draws& draws, DType dtype, const Shape& shape, std::int64_t length) {
  HostTensor noise = draws.values(dtype, shape);
  std::vector<double> values(noise.element_count());
  read_elements(noise, 0, values);
  for (double& value : values) value /= std::sqrt(static_cast<double>(length));
  write_elements(noise, 0, values);
  return noise;
}

TEST(CosineWindow, MatchesTheReference) {
  for (const char* op : {"BlackmanWindow", "HammingWindow", "HannWindow"}) {
    for (const double size : {0, 1, 2, 401, 70'001}) {
      for (const DType dtype : float_types()) {
        for (const int periodic : {0, 1}) {
          expect_reference_output(
              {op,
               {{"size", tensor({}, {size}, DType::int64)}},
               {{"periodic", periodic}, {"output_datatype", dtype == DType::float16 ? 10 : 1}},
               {{"WORKGROUP_SIZE", 1}}});
        }
      }
    }
  }
}

TEST(Fourier, IsAccurateAtTheLengthsOfAudioModels) {
  Draws draws(16);
  for (const std::int64_t length : {400, 441, 1009, 2048, 48'000}) {
    const OperatorCall call{
        "DFT", {{"input", quiet_noise(draws, DType::float32, {3, length, 2}, length)}}};
    expect_output(call, reference_output(call), device().profile());
  }
}

TEST(Fourier, TakesEmptyBatchesAndOnesBeyond65535Workgroups) {
  Draws draws(17);
  for (const std::int64_t batch : {0, 66'001}) {
    expect_reference_output({"DFT",
                             {{"input", draws.values(DType::float32, {batch, 2, 1})}},
                             {},
                             {{"WORKGROUP_SIZE", 1}}});
  }
}

TEST(Fourier, RefusesWhatHasNoTransform) {
  const HostTensor complex = tensor({1, 4, 2}, {1});
  const auto refusal = [&](const OperatorCall& call) {
    return error_message([&] { expect_output(call, complex); });
  };
  EXPECT_THAT(refusal({"DFT", {{"input", complex}}, {{"axis", -1}}}),
              ::testing::HasSubstr("axis must be from -3 to -2"));
  EXPECT_THAT(refusal({"DFT", {{"input", complex}}, {{"onesided", 1}}}),
              ::testing::HasSubstr("needs a real input"));
  EXPECT_THAT(refusal({"STFT", {{"signal", complex}}, {{"onesided", 0}}}),
              ::testing::HasSubstr("frame step is missing"));
  EXPECT_THAT(refusal({"STFT",
                       {{"signal", complex}},
                       {{"onesided", 0}, {"frame_step", 1}, {"frame_length", 5}}}),
              ::testing::HasSubstr("from 1 to 4"));
}

TEST(Fourier, DftMatchesTheReferenceOnRandomShapes) {
  Draws draws(18);
  for (int round = 0; round < rounds(12); ++round) {
    const int inverse = round % 2;
    const int onesided = round / 2 % 2;
    const std::int64_t length = draws.size(70);
    Shape shape(draws.one_of<std::size_t>({1, 2, 3, 7}));
    for (std::int64_t& size : shape) size = draws.size(3);
    const std::int64_t axis = draws.between(0, std::ssize(shape) - 1);
    shape[axis] = draws.between(0, 1) == 0 ? length : draws.size(70);
    shape.push_back(onesided == 1 ? 1 + inverse : draws.between(1, 2));

    OperatorCall call{"DFT",
                      {{"input", quiet_noise(draws, draws.one_of(float_types()), shape, length)}},
                      {{"inverse", inverse}, {"onesided", onesided}}};
    if (round % 3 == 0) {
      call.inputs.emplace("axis", tensor({}, {static_cast<double>(axis)}, DType::int64));
      call.inputs.emplace("dft_length", tensor({}, {static_cast<double>(length)}, DType::int32));
    } else {
      call.attrs.insert({{"axis", axis - std::ssize(shape)}, {"dft_length", length}});
    }
    expect_output(call, reference_output(call), device().profile());
  }
}

TEST(Fourier, StftMatchesTheReferenceOnRandomShapes) {
  Draws draws(19);
  for (int round = 0; round < rounds(4); ++round) {
    const DType dtype = draws.one_of(float_types());
    const std::int64_t length = draws.size(130);
    const std::int64_t parts = 1 + round / 2 % 2;
    const Shape shape{draws.size(3), length + draws.between(0, 300), parts};
    OperatorCall call{"STFT",
                      {{"signal", quiet_noise(draws, dtype, shape, length)}},
                      {{"frame_step", draws.size(60)},
                       {"frame_length", length},
                       {"onesided", draws.between(0, 2 - parts)}}};
    if (round % 2 == 0) call.inputs.emplace("window", draws.values(dtype, {length}));
    expect_output(call, reference_output(call), device().profile());
  }
}

}  // namespace
}  // namespace wgk::testing
