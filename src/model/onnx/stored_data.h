#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "model/onnx_file.h"
#include "wgk/host_tensor.h"

namespace wgk::model {

/// Where a tensor's elements are.
struct StoredRange {
  std::optional<std::string> location;  ///< As the model spells it. Unset for its own file.
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> length;
};

/// Finds external data beside the model. A link may lead only to the model's folder or, if the
/// model is itself a link, as in the Hub's cache, to the folder that it really is in.
[[nodiscard]] FindData data_beside(const std::filesystem::path& model);

/// Throws Error unless a tensor takes `size_bytes`.
void require_size(DType dtype, const Shape& shape, std::uint64_t size_bytes);

/// Reads tensors from the model's file and those around it, straight into their own memory.
class StoredData {
 public:
  /// Of a model that has no file, and so can have no external data.
  StoredData() = default;
  StoredData(std::filesystem::path model, FindData find_data);

  /// Throws Error if the range is not in the file. The elements arrive with `fill`.
  [[nodiscard]] HostTensor reserve(const StoredRange& range, DType dtype, const Shape& shape);

  /// Reads all that was reserved, on several threads.
  void fill();

 private:
  struct File {
    std::filesystem::path path;
    std::uint64_t size_bytes = 0;
    std::uint64_t reserved_bytes = 0;
  };
  struct Piece {
    const File* file;
    std::uint64_t offset;
    HostTensor tensor;
    std::span<std::byte> bytes;  ///< Of the tensor.
  };

  File& file_at(const std::optional<std::string>& location);

  std::filesystem::path model_;
  FindData find_data_;
  std::map<std::filesystem::path, File> files_;  ///< By location; the model's own is empty.
  std::map<std::tuple<const File*, std::uint64_t, DType, Shape>, HostTensor> reserved_;
  std::vector<Piece> unread_;
};

}  // namespace wgk::model
