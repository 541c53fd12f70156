#include <cmath>
#include <filesystem>
#include <limits>

#include <gmock/gmock.h>

#include "core/dtype.h"
#include "core/elements.h"
#include "core/files.h"
#include "core/shape.h"
#include "core/suggest.h"
#include "core/tensor_file.h"
#include "support/error_message.h"
#include "support/temporary_folder.h"

// tests/cli checks the tensor formats against NumPy and the safetensors library.
namespace wgk {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using testing::error_message;
using ::testing::HasSubstr;

constexpr double infinity = std::numeric_limits<double>::infinity();

TEST(Float16, DecodesKnownBitPatterns) {
  EXPECT_EQ(to_float({0x3C00}), 1);
  EXPECT_EQ(to_float({0xC100}), -2.5);
  EXPECT_EQ(to_float({0x7BFF}), 65504);
  EXPECT_EQ(to_float({0x0400}), 0x1p-14);
  EXPECT_EQ(to_float({0x0001}), 0x1p-24);
  EXPECT_EQ(to_float({0xFC00}), -infinity);
  EXPECT_TRUE(std::signbit(to_float({0x8000})));
  EXPECT_TRUE(std::isnan(to_float({0x7C01})));
}

TEST(Float16, RoundsToNearestAndTiesToEvenBetweenEveryPair) {
  for (std::uint16_t bits = 0; bits < 0x7C00; ++bits) {
    const auto next = static_cast<std::uint16_t>(bits + 1);
    const double low = to_float({bits});
    const double tie = (low + (next == 0x7C00 ? 65536 : to_float({next}))) / 2;
    ASSERT_EQ(to_float16(low).bits, bits);
    ASSERT_EQ(to_float16(-low).bits, bits | 0x8000);
    ASSERT_EQ(to_float16(tie).bits, bits % 2 == 0 ? bits : next);
    // Going through float32 would turn these into ties.
    ASSERT_EQ(to_float16(std::nextafter(tie, 0)).bits, bits);
    ASSERT_EQ(to_float16(std::nextafter(tie, infinity)).bits, next);
  }
  EXPECT_EQ(to_float16(1e300).bits, 0x7C00);
  EXPECT_TRUE(std::isnan(to_float(to_float16(std::nan("")))));
}

TEST(Elements, EachDtypeHoldsItsRangeAndRefusesMore) {
  struct Range {
    DType dtype;
    double lowest, highest, too_high;
  };
  for (const Range& range : {Range{DType::int8, -128, 127, 128},
                             {DType::uint8, 0, 255, 256},
                             {DType::int16, -32768, 32767, 32768},
                             {DType::int32, -0x1p31, 0x1p31 - 1, 0x1p31},
                             {DType::uint32, 0, 0x1p32 - 1, 0x1p32},
                             {DType::int64, -0x1p63, 0x1p63 - 1024, 0x1p63},
                             {DType::boolean, 0, 1, 2}}) {
    HostTensor tensor(range.dtype, {4});
    write_elements(tensor, 1, std::vector{range.lowest, range.highest, 1.9});
    std::vector<double> values(3);
    read_elements(tensor, 1, values);
    EXPECT_THAT(values, ElementsAre(range.lowest, range.highest, 1));

    for (const double bad : {range.too_high, 2 * range.lowest - 1, std::nan("")}) {
      EXPECT_THAT(error_message([&] { write_elements(tensor, 0, {&bad, 1}); }),
                  HasSubstr("out of range for " + std::string(to_string(range.dtype))));
    }
    EXPECT_THAT(error_message([&] { read_elements(tensor, 2, values); }), HasSubstr("outside"));
  }
}

TEST(Elements, IntegersAreExactBeyondADouble) {
  constexpr std::int64_t odd = (std::int64_t{1} << 60) + 1;
  EXPECT_THAT(to_integers(HostTensor({2}, std::vector{odd, -odd})), ElementsAre(odd, -odd));
  EXPECT_THAT(error_message([] { return to_integers(HostTensor(DType::float32, {0})); }),
              HasSubstr("found a float32"));
}

TEST(Shape, CountsElementsWithoutOverflow) {
  EXPECT_EQ(element_count({}), 1);
  EXPECT_EQ(element_count({2, 0, 3}), 0);
  EXPECT_THAT(error_message([] { return element_count({2, -1}); }), HasSubstr("negative"));
  EXPECT_THAT(error_message([] { return element_count({0, 1LL << 32, 1LL << 32}); }),
              HasSubstr("too large"));
}

TEST(Suggest, OffersOnlyANearName) {
  EXPECT_EQ(did_you_mean("Axsi", {"mode", "axis"}), "\n  did you mean \"axis\"?");
  EXPECT_EQ(did_you_mean("kernel", {"mode", "axis"}), "");
}

class Files : public ::testing::Test {
 protected:
  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> found;
    for (const auto& entry : fs::directory_iterator(folder.path())) {
      found.push_back(entry.path().filename().string());
    }
    return found;
  }

  testing::TemporaryFolder folder;
  fs::path file = folder.path() / "file";
};

TEST_F(Files, TextLosesItsByteOrderMarkAndCarriageReturns) {
  write_file_atomically(file, "\xEF\xBB\xBFone\r\n\r\ntwo\rthree\n");
  EXPECT_EQ(read_text_file(file, 100), "one\n\ntwo\nthree\n");
}

TEST_F(Files, ReadingErrorsNameTheFileAndTheCause) {
  const auto message = [](const fs::path& path) {
    return error_message([&] { return read_text_file(path, 4); });
  };
  EXPECT_THAT(message(file), HasSubstr("file: cannot read the file: No such file"));
  EXPECT_THAT(message(folder.path()), HasSubstr("found a folder"));
  write_file_atomically(file, "1234");
  EXPECT_EQ(read_text_file(file, 4), "1234");
  write_file_atomically(file, "12345");
  EXPECT_THAT(message(file), HasSubstr("larger than the limit of 4 B"));
  write_file_atomically(file, "\xFF\xFE");
  EXPECT_THAT(message(file), HasSubstr("UTF-16"));
}

TEST_F(Files, AnAbandonedWriteLeavesTheOldFileAlone) {
  write_file_atomically(file, "old");
  PendingFile(file).write("new");
  EXPECT_EQ(read_text_file(file, 100), "old");
  EXPECT_THAT(names(), ElementsAre("file"));
}

TEST_F(Files, TensorFilesAreWrittenAllOrNone) {
  const HostTensor tensor({1}, std::vector{1.0F});
  for (const fs::path& bad : {folder.path() / "missing" / "b.npy", folder.path() / "." / "file"}) {
    EXPECT_THAT(
        error_message([&] { write_tensor_files({{file, "a", tensor}, {bad, "b", tensor}}); }),
        HasSubstr(bad.string()));
    EXPECT_THAT(names(), ElementsAre());
  }
}

TEST_F(Files, TensorsShareASafetensorsFile) {
  file += ".safetensors";
  write_tensor_files({{file, "a", HostTensor({3}, std::vector<std::int8_t>{1, -2, 3})},
                      {file, "b::c/d", HostTensor(Shape{}, std::vector<std::int64_t>{7})}});

  EXPECT_THAT(to_integers(read_tensor_file(file, "a")), ElementsAre(1, -2, 3));
  EXPECT_THAT(to_integers(read_tensor_file(file.string() + ":b::c/d", "a")), ElementsAre(7));
}

TEST_F(Files, ATensorFileCutAnywhereIsRefused) {
  for (const fs::path& path : {folder.path() / "x.npy", folder.path() / "x.safetensors"}) {
    write_tensor_files({{path, "x", HostTensor({2}, std::vector{1.0F, 2.0F})}});
    for (std::uintmax_t size = fs::file_size(path); size-- > 9;) {
      fs::resize_file(path, size);
      ASSERT_THAT(error_message([&] { return read_tensor_file(path, "x"); }),
                  HasSubstr(path.string() + ": the file is truncated"));
    }
  }
}

}  // namespace
}  // namespace wgk
