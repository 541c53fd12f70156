#include <array>
#include <memory>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "wgk/wgk_c.h"

namespace {

class CInterface : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(wgk_device_open(nullptr, &device), WGK_OK) << wgk_last_error();
    ASSERT_EQ(upload(WGK_FLOAT32, sizeof values), WGK_OK) << wgk_last_error();
    ASSERT_EQ(wgk_kernel_open(device, "MaxPool", nullptr, &pool), WGK_OK) << wgk_last_error();
  }

  void TearDown() override {
    wgk_device_release(device);  // First, since the order is free.
    wgk_kernel_release(pool);
    wgk_tensor_release(x);
    wgk_outputs_release(outputs);
  }

  wgk_status upload(wgk_dtype dtype, std::size_t size_bytes) {
    return wgk_tensor_upload(device, dtype, shape.data(), 3, values.data(), size_bytes, &x);
  }

  wgk_status run(const char* options) {
    const wgk_input input{"x", x};
    return wgk_kernel_run(pool, &input, 1, options, &outputs);
  }

  static std::string refusal(wgk_status status) {
    EXPECT_EQ(status, WGK_INVALID_INPUT);
    return wgk_last_error();
  }

  std::array<float, 4> values{1, 5, 7, 2};
  std::array<std::int64_t, 3> shape{1, 1, 4};
  wgk_device* device = nullptr;
  wgk_kernel* pool = nullptr;
  wgk_tensor* x = nullptr;
  wgk_outputs* outputs = nullptr;
};

TEST_F(CInterface, GivesAnOptionalOutputThatTheOptionsName) {
  ASSERT_EQ(run(R"({"attrs": {"kernel_shape": [2], "strides": [2]}, "outputs": {"indices": {}}})"),
            WGK_OK)
      << wgk_last_error();

  EXPECT_STREQ(wgk_outputs_name(outputs, 0), "indices");
  EXPECT_EQ(wgk_outputs_name(outputs, 2), nullptr);
  wgk_tensor* indices = nullptr;
  EXPECT_THAT(refusal(wgk_outputs_get(outputs, "indice", &indices)),
              testing::HasSubstr("\"indices\""));
  ASSERT_EQ(wgk_outputs_get(outputs, "indices", &indices), WGK_OK);
  EXPECT_EQ(wgk_tensor_dtype(indices), WGK_INT64);
  EXPECT_EQ(wgk_tensor_shape(indices)[wgk_tensor_rank(indices) - 1], 2);
  std::array<std::int64_t, 2> read{};
  EXPECT_THAT(refusal(wgk_tensor_read(indices, read.data(), 8)), testing::HasSubstr("has 16"));
  EXPECT_EQ(wgk_tensor_read(indices, read.data(), wgk_tensor_size_bytes(indices)), WGK_OK);
  EXPECT_THAT(read, testing::ElementsAre(1, 2));
  wgk_tensor_release(indices);
}

TEST_F(CInterface, NamesWhatIsWrongAndLeavesTheResultAlone) {
  const wgk_tensor* const before = x;
  wgk_model* model = nullptr;

  EXPECT_THAT(refusal(upload(WGK_FLOAT32, 12)), testing::HasSubstr("size_bytes is 12"));
  EXPECT_THAT(refusal(upload(11, 32)), testing::HasSubstr("dtype is 11"));
  EXPECT_THAT(refusal(run("{")), testing::HasSubstr("options"));
  EXPECT_THAT(refusal(run("[]")), testing::HasSubstr("options"));
  EXPECT_THAT(refusal(run(R"({"atrs": {}})")), testing::HasSubstr("\"attrs\""));
  EXPECT_THAT(refusal(run(R"({"attrs": 3})")), testing::HasSubstr("attrs"));
  EXPECT_THAT(refusal(run(nullptr)), testing::HasSubstr("kernel_shape"));
  EXPECT_THAT(refusal(wgk_model_open(device, "missing.onnx", nullptr, &model)),
              testing::HasSubstr("missing.onnx"));
  EXPECT_EQ(wgk_device_open("no such adapter", &device), WGK_DEVICE_ERROR);
  EXPECT_EQ(x, before);
  EXPECT_EQ(outputs, nullptr);
}

TEST_F(CInterface, PassesOnTheOptionsOfWhatItOpens) {
  wgk_model* model = nullptr;

  EXPECT_THAT(refusal(wgk_kernel_open(device, "someone/my.Op", R"({"revision": "v1"})", &pool)),
              testing::HasSubstr("trust"));
  EXPECT_THAT(refusal(wgk_kernel_open(device, "Relu", R"({"packages": []})", &pool)),
              testing::HasSubstr("packages"));
  EXPECT_THAT(refusal(wgk_model_open(device, "m.onnx", R"({"packages": [1]})", &model)),
              testing::HasSubstr("packages[0]"));
}

TEST_F(CInterface, RefusesNullAnywhere) {
  const wgk_input nameless{nullptr, x};
  const wgk_input empty{"x", nullptr};

  for (const wgk_status status :
       {wgk_device_open(nullptr, nullptr), wgk_device_wait(nullptr),
        wgk_kernel_open(nullptr, "Relu", nullptr, &pool),
        wgk_kernel_open(device, nullptr, nullptr, &pool),
        wgk_tensor_upload(device, WGK_FLOAT32, nullptr, 1, values.data(), 16, &x),
        wgk_tensor_upload(device, WGK_FLOAT32, shape.data(), 3, nullptr, 16, &x),
        wgk_tensor_read(x, nullptr, 16), wgk_kernel_run(pool, nullptr, 1, nullptr, &outputs),
        wgk_kernel_run(pool, &nameless, 1, nullptr, &outputs),
        wgk_kernel_run(pool, &empty, 1, nullptr, &outputs),
        wgk_model_run(nullptr, nullptr, 0, &outputs), wgk_outputs_get(nullptr, "y", &x)}) {
    EXPECT_THAT(refusal(status), testing::HasSubstr("is NULL"));
  }
}

}  // namespace
