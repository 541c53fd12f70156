#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace wgk::hub {

/// Hashes bytes that arrive in pieces.
class Hasher {
 public:
  enum class Algorithm { sha1, sha256 };

  explicit Hasher(Algorithm algorithm);

  void add(std::string_view bytes);
  /// Ends the hash.
  [[nodiscard]] std::string hex() &&;

 private:
  std::shared_ptr<void> context_;
};

/// The hash as metadata.json spells it.
[[nodiscard]] std::string sha256_base64(std::string_view bytes);
[[nodiscard]] std::string sha256_hex(std::string_view bytes);

}  // namespace wgk::hub
