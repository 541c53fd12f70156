#include "tuning/record_file.h"

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

#include "core/fail.h"
#include "core/files.h"
#include "lang/attributes.h"
#include "lang/json.h"

namespace wgk::tuning {
namespace {

constexpr int format_version = 1;

constexpr std::array<std::pair<const char*, std::string RecordKey::*>, 6> key_fields{{
    {"adapter", &RecordKey::adapter},
    {"backend", &RecordKey::backend},
    {"driver", &RecordKey::driver},
    {"op", &RecordKey::operator_id},
    {"package_digest", &RecordKey::package_digest},
    {"shape_class", &RecordKey::shape_class},
}};

Record parse_record(const lang::Value& json) {
  const auto text = [&](const char* name) {
    return at_place(name, [&] { return json[name].as_string(); });
  };
  Record record;
  for (const auto& [name, member] : key_fields) record.key.*member = text(name);
  record.choice.variant_id = text("variant");
  record.choice.tunables =
      at_place("tunables", [&] { return lang::to_attributes(json["tunables"].as_object()); });
  return record;
}

lang::Value to_value(const Record& record) {
  lang::Object json;
  for (const auto& [name, member] : key_fields) json.set(name, record.key.*member);
  json.set("variant", record.choice.variant_id);
  json.set("tunables", lang::to_object(record.choice.tunables));
  return json;
}

}  // namespace

std::string file_name(const RecordKey& key) {
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a.
  for (const auto& [name, member] : key_fields) {
    for (const char byte : key.*member + '\n') {
      hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    }
  }
  return fmt::format("{:016x}.json", hash);
}

std::vector<Record> read_record_file(const std::filesystem::path& path) {
  const lang::Value json = lang::read_json_file(path);
  return at_place(path.string(), [&] {
    const auto version = at_place("version", [&] { return json["version"].as_integer(); });
    if (version != format_version) {
      fail("version is {}, but this wgk reads tuning records of version {}", version,
           format_version);
    }
    std::vector<Record> records;
    for (const auto& item : at_place("records", [&] { return json["records"].as_list(); })) {
      records.push_back(
          at_place(fmt::format("records[{}]", records.size()), [&] { return parse_record(item); }));
    }
    return records;
  });
}

void write_record_file(const std::filesystem::path& path, const std::vector<Record>& records) {
  lang::List items;
  for (const Record& record : records) items.push_back(to_value(record));
  const lang::Object json{{"version", format_version}, {"records", std::move(items)}};
  write_file_atomically(path, lang::to_json(json, 2) + "\n");
}

}  // namespace wgk::tuning
