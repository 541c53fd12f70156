#include "hub/sha256.h"

#include <array>

#include <fmt/ranges.h>
#include <openssl/evp.h>

#include "core/fail.h"

namespace wgk::hub {
namespace {

std::array<unsigned char, 32> sha256(std::string_view bytes) {
  std::array<unsigned char, 32> hash{};
  if (EVP_Digest(bytes.data(), bytes.size(), hash.data(), nullptr, EVP_sha256(), nullptr) != 1) {
    fail("OpenSSL cannot compute SHA-256\n  check its configuration");
  }
  return hash;
}

}  // namespace

std::string sha256_base64(std::string_view bytes) {
  const auto hash = sha256(bytes);
  std::array<unsigned char, 45> text{};  // With the final null.
  const int length = EVP_EncodeBlock(text.data(), hash.data(), static_cast<int>(hash.size()));
  return {text.begin(), text.begin() + length};
}

std::string sha256_hex(std::string_view bytes) {
  return fmt::format("{:02x}", fmt::join(sha256(bytes), ""));
}

}  // namespace wgk::hub
