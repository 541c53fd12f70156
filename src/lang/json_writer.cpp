#include "lang/json_writer.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/fail.h"
#include "lang/convert.h"
#include "lang/json.h"
#include "lang/limits.h"
#include "lang/text.h"

namespace wgk::lang {
namespace {

class JsonWriter {
 public:
  explicit JsonWriter(const JsonStyle& style) : style_(style) {}

  void write(const Value& value) {
    if (value.is_tuple()) fail("a tuple cannot be written as text\n  write it as a list: [a, b]");
    if (value.is_list()) {
      write_all(value.as_list(), "[]", [&](const Value& item) { write(item); });
    } else if (value.is_object()) {
      write_object(value.as_object());
    } else if (value.is_string()) {
      write_string(value.as_string());
    } else if (value.is_undefined()) {
      text_ += style_.undefined;
    } else if (value.is_none() || (value.is_number() && !std::isfinite(value.as_number()))) {
      text_ += "null";
    } else {
      text_ += to_joined_text(value);
    }
  }

  std::string take_text() { return std::move(text_); }

 private:
  template <typename Parts, typename WriteOne>
  void write_all(const Parts& parts, std::string_view brackets, const WriteOne& write_one) {
    text_ += brackets.front();
    ++depth_;
    std::string_view separator;
    for (const auto& part : parts) {
      text_ += std::exchange(separator, style_.item_separator);
      start_line();
      write_one(part);
    }
    --depth_;
    if (!parts.empty()) start_line();
    text_ += brackets.back();
  }

  void write_object(const Object& object) {
    std::vector<const Object::Member*> members;
    for (const Object::Member& member : object) {
      if (!style_.skip_undefined_members || !member.second.is_undefined())
        members.push_back(&member);
    }
    if (style_.sort_keys) {
      std::ranges::sort(members, [](auto* a, auto* b) { return a->first < b->first; });
    }
    write_all(members, "{}", [&](const Object::Member* member) {
      write_string(member->first);
      text_ += style_.key_separator;
      write(member->second);
    });
  }

  void write_string(std::string_view rest) {
    constexpr std::string_view escaped = "\"\\\b\f\n\r\t";
    constexpr std::string_view escapes = "\"\\bfnrt";
    text_ += '"';
    while (!rest.empty()) {
      const auto [bytes, code] = take_character(rest);
      if (const std::size_t index = escaped.find(bytes.front()); index != std::string_view::npos) {
        text_ += {'\\', escapes[index]};
      } else if (code < ' ' || code == replacement_character || (style_.ascii_only && code > '~')) {
        write_escape(code);
      } else {
        text_ += bytes;
      }
    }
    text_ += '"';
  }

  void write_escape(char32_t code) {
    if (code > 0xffff) {
      write_escape(0xd800 + ((code - 0x10000) >> 10));
      write_escape(0xdc00 + (code & 0x3ff));
      return;
    }
    text_ += "\\u";
    for (const int shift : {12, 8, 4, 0}) text_ += "0123456789abcdef"[code >> shift & 15];
  }

  void start_line() {
    const std::size_t padding = style_.indent * depth_;
    if (style_.limit_size) check_value_size(static_cast<double>(text_.size() + padding));
    if (style_.indent > 0) text_.append("\n").append(padding, ' ');
  }

  const JsonStyle& style_;
  std::string text_;
  std::size_t depth_ = 0;
};

}  // namespace

std::string write_json(const Value& value, const JsonStyle& style) {
  JsonWriter writer(style);
  writer.write(value);
  return writer.take_text();
}

std::string to_json(const Value& value, int indent) {
  return write_json(value, {.indent = static_cast<std::size_t>(std::max(indent, 0)),
                            .item_separator = indent > 0 ? "," : ", ",
                            .skip_undefined_members = true,
                            .limit_size = false});
}

}  // namespace wgk::lang
