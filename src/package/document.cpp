#include "package/document.h"

#include <algorithm>
#include <vector>

#include "core/fail.h"
#include "core/shape.h"
#include "lang/json.h"
#include "package/expansion.h"
#include "package/size_limits.h"

namespace wgk::package {
namespace {

using lang::List;
using lang::Object;
using lang::Value;

class DocumentReader {
 public:
  explicit DocumentReader(const Source& source) : source_(source) {}

  Value read(const std::string& file) {
    const auto text = source_.read(file);
    if (!text) return {};
    open_files_.push_back(file);
    Value document = at_place(source_.describe(file), [&] { return expand(parse(*text)); });
    open_files_.pop_back();
    return document;
  }

  /// Holds what the files have expanded to within the limits on the files themselves.
  Value read_whole(const std::string& file) {
    Value document = read(file);
    if (!expansion_.was_used()) return document;
    bytes_ = values_ = 0;
    return at_place(source_.describe(file), [&] { return parse(lang::to_json(document)); });
  }

 private:
  Value parse(const std::string& text) {
    bytes_ += text.size();
    if (bytes_ > max_document_bytes) {
      fail("the file is larger than the limit of {}", format_bytes(max_document_bytes));
    }
    return without_comments(lang::parse_json(text));
  }

  Value without_comments(const Value& value) {
    if (++values_ > max_document_values) {
      fail("the file has more than the limit of {} values", max_document_values);
    }
    if (value.is_list()) {
      List items;
      for (const Value& item : value.as_list()) items.push_back(without_comments(item));
      return items;
    }
    if (!value.is_object()) return value;

    if (value.as_object().size() > max_entries) {
      fail("an object has {} members; the limit is {}", value.as_object().size(), max_entries);
    }
    Object members;
    for (const auto& [key, member] : value.as_object()) {
      if (key.size() > max_name_length) {
        fail("a key has {} characters; the limit is {}", key.size(), max_name_length);
      }
      if (key != "$comment") members.set(key, without_comments(member));
    }
    return members;
  }

  Value expand(const Value& document) {
    Object expanded;
    for (const auto& [key, value] : document.as_object()) {
      if (key == "$let") {
        at_place(key, [&] { expansion_.define(value); });
      } else if (key == "$include") {
        for (const Value& file : value.is_list() ? value.as_list() : List{value}) {
          const Value part = at_place(key, [&] { return include(file.as_string()); });
          for (const auto& [name, member] : part.as_object()) merge_member(expanded, name, member);
        }
      } else {
        expansion_.add(expanded, key, value);
      }
    }
    return expanded;
  }

  Value include(const std::string& file) {
    check_file_name(file);
    if (std::ranges::count(open_files_, file) > 0) fail("\"{}\" includes itself", file);
    if (++includes_ > max_document_includes) {
      fail("there are more than the limit of {} includes", max_document_includes);
    }
    Value part = read(file);
    if (part.is_undefined()) fail("the package has no file \"{}\"", file);
    return part;
  }

  const Source& source_;
  Expansion expansion_;
  std::vector<std::string> open_files_;
  std::size_t bytes_ = 0;
  std::size_t values_ = 0;
  std::size_t includes_ = 0;
};

}  // namespace

Value read_document(const Source& source, const std::string& file) {
  return DocumentReader(source).read_whole(file);
}

}  // namespace wgk::package
