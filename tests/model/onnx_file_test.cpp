#include "model/onnx_file.h"

#include <string>

#include <gmock/gmock.h>

#include "core/elements.h"
#include "core/files.h"
#include "model/load.h"
#include "support/error_message.h"
#include "support/temporary_folder.h"

namespace wgk::model {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Protobuf's wire format, written out so that these files owe nothing to the reader.

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 128; value >>= 7) bytes += static_cast<char>(value | 128);
  return bytes + static_cast<char>(value);
}

std::string number_field(std::uint64_t field, std::int64_t value) {
  return varint(field * 8) + varint(static_cast<std::uint64_t>(value));
}

std::string bytes_field(std::uint64_t field, const std::string& bytes) {
  return varint(field * 8 + 2) + varint(bytes.size()) + bytes;
}

/// A model whose output is "y".
std::string model_with(const std::string& graph) {
  return bytes_field(7, graph + bytes_field(12, bytes_field(1, "y"))) +
         bytes_field(8, number_field(2, 21));
}

std::string initializer(const std::string& name, int type, std::int64_t size,
                        const std::string& data) {
  return bytes_field(5,
                     number_field(1, size) + number_field(2, type) + bytes_field(8, name) + data);
}

/// y = Flatten(w, axis=-1), where w is the int8 tensor [1, -2].
std::string flatten_model() {
  const std::string axis = bytes_field(1, "axis") + number_field(3, -1) + number_field(20, 2);
  const std::string node =
      bytes_field(1, "w") + bytes_field(2, "y") + bytes_field(4, "Flatten") + bytes_field(5, axis);
  return model_with(bytes_field(1, node) + initializer("w", 3, 2, bytes_field(9, "\x01\xfe")));
}

std::string complaint_about(const std::string& bytes) {
  return testing::error_message([&] { return parse_onnx(bytes); });
}

TEST(OnnxFile, GivesNodesWithTheirOpsetAndAttributes) {
  const Graph graph = parse_onnx(flatten_model());

  ASSERT_EQ(graph.nodes.size(), 1);
  EXPECT_EQ(graph.nodes[0].operator_id(), "ai.onnx.Flatten");
  EXPECT_EQ(graph.nodes[0].opset, 21);
  const HostTensor& axis = *graph.nodes[0].attributes.at("axis").tensor;
  EXPECT_THAT(axis.shape(), ElementsAre());
  EXPECT_THAT(to_integers(axis), ElementsAre(-1));
  EXPECT_THAT(to_integers(graph.initializers.at("w")), ElementsAre(1, -2));
}

TEST(OnnxFile, MakesEveryBoolZeroOrOne) {
  const Graph graph = parse_onnx(model_with(initializer("y", 9, 1, bytes_field(9, "\x07"))));
  EXPECT_THAT(graph.initializers.at("y").bytes(), ElementsAre(std::byte{1}));
}

TEST(OnnxFile, RefusesATensorWhoseDataIsNotOfItsShape) {
  constexpr std::int64_t huge = std::int64_t{1} << 39;
  EXPECT_THAT(complaint_about(model_with(initializer("y", 1, huge, bytes_field(9, "1234")))),
              HasSubstr("initializer y: a float32 tensor of shape [549755813888] takes"));
  EXPECT_THAT(complaint_about(model_with(initializer("y", 7, huge, number_field(7, 1)))),
              HasSubstr("but the file holds 1"));
  EXPECT_THAT(complaint_about(model_with(initializer("y", 1, -1, ""))), HasSubstr("negative"));
}

TEST(OnnxFile, NotesWhatItCannotRead) {
  const Graph graph =
      parse_onnx(model_with(initializer("a", 11, 0, "") + initializer("b", 16, 0, "")) +
                 bytes_field(8, number_field(2, 99)));
  EXPECT_THAT(graph.unread.types, ElementsAre("bfloat16", "float64"));
  EXPECT_THAT(graph.unread.features, ElementsAre(HasSubstr("opset 99")));
}

TEST(OnnxFile, ReadsLargeTensorsFromTheFileWhereverTheyAre) {
  // Over 4 MiB, so that it is read in two pieces.
  std::string elements((4 << 20) + 3, '\0');
  for (std::size_t index = 0; index < elements.size(); index += 251)
    elements[index] = static_cast<char>(index);
  const std::string held =
      number_field(1, 5000) + number_field(2, 9) + bytes_field(9, std::string(5000, '\x07'));
  const std::string value = bytes_field(1, "value") + bytes_field(5, held) + number_field(20, 4);
  const std::string node = bytes_field(2, "y") + bytes_field(4, "Constant") + bytes_field(5, value);
  const std::string whole = model_with(
      initializer("w", 2, std::ssize(elements), bytes_field(9, elements)) + bytes_field(1, node));
  const testing::TemporaryFolder folder;
  const auto path = folder.path() / "model.onnx";
  write_file_atomically(path, whole);

  const Graph graph = read_onnx_file(path);

  const auto read = graph.initializers.at("w").bytes();
  EXPECT_TRUE(std::string_view(reinterpret_cast<const char*>(read.data()), read.size()) ==
              elements);
  EXPECT_THAT(graph.nodes.at(0).attributes.at("value").tensor->bytes(),
              ::testing::Each(std::byte{1}));

  write_file_atomically(path, whole.substr(0, whole.size() / 2));
  EXPECT_THAT(testing::error_message([&] { return read_onnx_file(path); }), HasSubstr("cut short"));
}

TEST(OnnxFile, RefusesAFileCutShortAnywhere) {
  const std::string whole = flatten_model();
  for (std::size_t length = 0; length < whole.size(); ++length) {
    EXPECT_THAT(complaint_about(whole.substr(0, length)), HasSubstr("cut short")) << length;
  }
}

TEST(OnnxFile, LoadsOrRefusesAFileWithAnyBitFlipped) {
  const std::string whole = flatten_model();
  std::size_t refused = 0;
  for (std::size_t bit = 0; bit < whole.size() * 8; ++bit) {
    std::string damaged = whole;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << bit % 8));
    try {
      EXPECT_EQ(check_graph("m", parse_onnx(damaged)).graph.nodes.size(), 1) << bit;
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, whole.size() * 4);
}

}  // namespace
}  // namespace wgk::model
