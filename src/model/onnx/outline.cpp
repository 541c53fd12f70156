#include "model/onnx/outline.h"

#include <limits>
#include <optional>

#include <onnx-ml.pb.h>

#include "core/fail.h"

namespace wgk::model {
namespace {

/// A shorter field is copied whole, which is cheaper than a seek for it.
constexpr std::uint64_t min_left_behind_bytes = 4096;
/// Protobuf's own limits.
constexpr std::uint64_t max_outline_bytes = std::numeric_limits<std::int32_t>::max();
constexpr int max_message_depth = 100;

enum class WireType { varint = 0, fixed64 = 1, bytes = 2, fixed32 = 5 };

/// The messages on the way to a tensor's elements.
enum class Part { model, graph, node, attribute, tensor, elements };

std::optional<Part> part_in(Part outer, std::uint64_t field) {
  const auto is = [&](Part part, std::uint64_t number) { return outer == part && field == number; };
  if (is(Part::model, onnx::ModelProto::kGraphFieldNumber)) return Part::graph;
  if (is(Part::graph, onnx::GraphProto::kNodeFieldNumber)) return Part::node;
  if (is(Part::graph, onnx::GraphProto::kInitializerFieldNumber)) return Part::tensor;
  if (is(Part::node, onnx::NodeProto::kAttributeFieldNumber)) return Part::attribute;
  if (is(Part::attribute, onnx::AttributeProto::kGFieldNumber)) return Part::graph;
  if (is(Part::attribute, onnx::AttributeProto::kTFieldNumber)) return Part::tensor;
  if (is(Part::tensor, onnx::TensorProto::kRawDataFieldNumber)) return Part::elements;
  return std::nullopt;
}

void append_varint(std::string& bytes, std::uint64_t value) {
  for (; value >= 128; value >>= 7) bytes += static_cast<char>(value | 128);
  bytes += static_cast<char>(value);
}

/// Fields of a TensorProto.
std::string pointer_to(std::uint64_t offset, std::uint64_t length) {
  onnx::TensorProto fields;
  fields.set_data_location(onnx::TensorProto::EXTERNAL);
  const auto add = [&](std::string_view key, const std::string& value) {
    onnx::StringStringEntryProto& entry = *fields.add_external_data();
    entry.set_key(std::string(key));
    entry.set_value(value);
  };
  add(in_model_key, "");
  add("offset", std::to_string(offset));
  add("length", std::to_string(length));
  return fields.SerializeAsString();
}

class Outliner {
 public:
  explicit Outliner(std::istream& file) : file_(file) {}

  std::string read_message(Part part, std::uint64_t end, int depth) {
    if (depth > max_message_depth) fail_damaged();
    std::string outline;
    while (position_ < end) {
      const std::uint64_t tag = read_varint(end);
      switch (static_cast<WireType>(tag % 8)) {
        case WireType::varint:
          append_varint(outline, tag);
          append_varint(outline, read_varint(end));
          break;
        case WireType::fixed64:
        case WireType::fixed32:
          append_varint(outline, tag);
          copy_to(outline, static_cast<WireType>(tag % 8) == WireType::fixed64 ? 8 : 4, end);
          break;
        case WireType::bytes:
          read_bytes_field(outline, tag, part_in(part, tag / 8), end, depth);
          break;
        default:
          fail_damaged();
      }
    }
    return outline;
  }

 private:
  void read_bytes_field(std::string& outline, std::uint64_t tag, std::optional<Part> part,
                        std::uint64_t end, int depth) {
    const std::uint64_t length = read_varint(end);
    require_bytes(length, end);
    if (!part || length < min_left_behind_bytes) {
      append_varint(outline, tag);
      append_varint(outline, length);
      copy_to(outline, length, end);
    } else if (part == Part::elements) {
      outline += pointer_to(position_, length);
      position_ += length;
      file_.seekg(static_cast<std::streamoff>(position_));
    } else {
      const std::string inner = read_message(*part, position_ + length, depth + 1);
      append_varint(outline, tag);
      append_varint(outline, inner.size());
      outline += inner;
    }
  }

  std::uint64_t read_varint(std::uint64_t end) {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      require_bytes(1, end);
      const int byte = file_.get();
      if (!file_) fail_damaged();
      ++position_;
      value |= static_cast<std::uint64_t>(byte & 127) << shift;
      if (byte < 128) return value;
    }
    fail_damaged();
  }

  void copy_to(std::string& outline, std::uint64_t length, std::uint64_t end) {
    require_bytes(length, end);
    copied_bytes_ += length;
    if (copied_bytes_ > max_outline_bytes) fail("the model is over 2 GiB without its raw data");
    outline.resize(outline.size() + length);
    file_.read(outline.data() + outline.size() - length, static_cast<std::streamsize>(length));
    if (!file_) fail_damaged();
    position_ += length;
  }

  void require_bytes(std::uint64_t length, std::uint64_t end) const {
    if (length <= end - position_) return;
    fail("this is not an ONNX model, or it is cut short: at byte {} a field needs {} more",
         position_, length - (end - position_));
  }

  [[noreturn]] void fail_damaged() const {
    fail("this is not an ONNX model, or it is damaged near byte {}", position_);
  }

  std::istream& file_;
  std::uint64_t position_ = 0;
  std::uint64_t copied_bytes_ = 0;
};

}  // namespace

std::string read_outline(std::istream& file, std::uint64_t size_bytes) {
  return Outliner(file).read_message(Part::model, size_bytes, 0);
}

}  // namespace wgk::model
