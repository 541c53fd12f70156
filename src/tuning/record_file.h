#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "wgk/attribute.h"

namespace wgk::tuning {

/// What `wgk tune` found best for a class of requests.
struct Choice {
  std::string variant_id;
  Attributes tunables;
};

/// All that must match for a record to apply.
struct RecordKey {
  std::string adapter;
  std::string backend;
  std::string driver;
  std::string operator_id;
  std::string package_digest;
  std::string shape_class;

  bool operator==(const RecordKey&) const = default;
};

struct Record {
  RecordKey key;
  Choice choice;
};

/// The same in every release, so that stored records are found again.
[[nodiscard]] std::string file_name(const RecordKey& key);

/// Throws Error, naming the file, if it is damaged or of a newer version.
[[nodiscard]] std::vector<Record> read_record_file(const std::filesystem::path& path);

void write_record_file(const std::filesystem::path& path, const std::vector<Record>& records);

}  // namespace wgk::tuning
