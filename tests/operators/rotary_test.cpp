#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "operators/operator_test.h"
#include "support/error_message.h"

namespace wgk::testing {
namespace {

/// Every position turns each pair by a quarter.
OperatorCall quarter_turn(const HostTensor& x, const HostTensor& ids, std::int64_t pairs) {
  return {"com.microsoft.RotaryEmbedding",
          {{"x", x},
           {"positionIds", ids},
           {"cos", tensor({70'000, pairs}, {0})},
           {"sin", tensor({70'000, pairs}, {1})}}};
}

TEST(RotaryEmbedding, ReachesTokensBeyond65535Workgroups) {
  const Shape shape{1, 65537, 2};
  OperatorCall call = quarter_turn(tensor(shape, {1, 2}), tensor({1}, {0}, DType::int64), 1);
  call.tunables = {{"WORKGROUP_SIZE", 1}};
  expect_output(call, tensor(shape, {-2, 1}));
}

TEST(RotaryEmbedding, TakesEmptyTensors) {
  for (const Shape& shape : {Shape{0, 3, 4}, Shape{2, 0, 4}, Shape{2, 0, 3, 4}}) {
    const HostTensor x = tensor(shape, {0});
    expect_output(quarter_turn(x, tensor({1}, {0}, DType::int64), 2), x);
  }
}

TEST(RotaryEmbedding, NeverWrapsAPosition) {
  const HostTensor x = tensor({1, 2, 2}, {1, 2});
  expect_output(quarter_turn(x, tensor({1}, {0x1p32 - 1}, DType::int64), 1),
                tensor(x.shape(), {nan}));
  for (const double position : {-1.0, 0x1p32}) {
    const OperatorCall call = quarter_turn(x, tensor({1}, {position}, DType::int64), 1);
    EXPECT_THAT(error_message([&] { expect_output(call, x); }),
                ::testing::HasSubstr("positionIds: element 0"));
  }
}

TEST(RotaryEmbedding, RefusesCachesOfAnotherWidth) {
  const HostTensor x = tensor({1, 1, 2, 8}, {0});
  const OperatorCall call = quarter_turn(x, tensor({1}, {0}, DType::int64), 3);
  EXPECT_THAT(error_message([&] { expect_output(call, x); }),
              ::testing::HasSubstr("cos has shape [70000, 3]"));
}

TEST(RotaryEmbedding, MatchesTheReferenceOnRandomShapes) {
  Draws draws(11);
  for (int round = 0; round < rounds(8); ++round) {
    const bool microsoft = round % 2 == 0;
    const bool by_table = round % 4 < 2;
    const auto unit = draws.one_of<std::int64_t>({1, 2, 4});
    const std::int64_t pairs = unit * draws.size(16);
    const std::int64_t head_size = 2 * pairs + unit * draws.one_of<std::int64_t>({0, 0, 1, 6});
    const std::int64_t heads = draws.size(12);
    const Shape tokens{draws.size(3), draws.size(40)};
    const Shape shape = draws.between(0, 1) == 0 ? Shape{tokens[0], heads, tokens[1], head_size}
                                                 : Shape{tokens[0], tokens[1], heads * head_size};
    const Shape caches =
        microsoft || by_table ? Shape{50, pairs} : Shape{tokens[0], tokens[1], pairs};
    const DType dtype = draws.one_of(float_types());
    OperatorCall call{microsoft ? "com.microsoft.RotaryEmbedding" : "ai.onnx.RotaryEmbedding",
                      {{"x", draws.values(dtype, shape)},
                       {"cos", draws.values(dtype, caches)},
                       {"sin", draws.values(dtype, caches)}},
                      {{"interleaved", draws.between(0, 1)},
                       {"num_heads", heads},
                       {"rotary_embedding_dim", head_size == 2 * pairs ? 0 : 2 * pairs}}};
    if (by_table) {
      call.inputs.emplace("positionIds", tensor(tokens, {49, 0, 7, 8, 31, 2, 19}, DType::int64));
    } else if (microsoft) {
      call.inputs.emplace("positionIds", tensor({1}, {9}, DType::int64));
    }
    // This makes a thread take several heads, as it does in a large tensor.
    if (round % 3 != 0) call.tunables = {{"BUSY_THREADS", 1}};
    expect_reference_output(call);
  }
}

}  // namespace
}  // namespace wgk::testing
