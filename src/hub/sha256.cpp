#include "hub/sha256.h"

#include <array>

#include <fmt/ranges.h>
#include <openssl/evp.h>

#include "core/fail.h"

namespace wgk::hub {
namespace {

void require_hashed(bool succeeded) {
  if (!succeeded) fail("OpenSSL cannot compute a digest\n  check its configuration");
}

std::array<unsigned char, 32> sha256(std::string_view bytes) {
  std::array<unsigned char, 32> hash{};
  require_hashed(
      EVP_Digest(bytes.data(), bytes.size(), hash.data(), nullptr, EVP_sha256(), nullptr) == 1);
  return hash;
}

}  // namespace

Hasher::Hasher(Algorithm algorithm) {
  const std::shared_ptr<EVP_MD_CTX> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  const EVP_MD* const kind = algorithm == Algorithm::sha1 ? EVP_sha1() : EVP_sha256();
  require_hashed(context && EVP_DigestInit(context.get(), kind) == 1);
  context_ = context;
}

void Hasher::add(std::string_view bytes) {
  auto* const context = static_cast<EVP_MD_CTX*>(context_.get());
  require_hashed(EVP_DigestUpdate(context, bytes.data(), bytes.size()) == 1);
}

std::string Hasher::hex() && {
  std::array<unsigned char, EVP_MAX_MD_SIZE> hash{};
  unsigned length = 0;
  auto* const context = static_cast<EVP_MD_CTX*>(context_.get());
  require_hashed(EVP_DigestFinal(context, hash.data(), &length) == 1);
  return fmt::format("{:02x}", fmt::join(hash.begin(), hash.begin() + length, ""));
}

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
