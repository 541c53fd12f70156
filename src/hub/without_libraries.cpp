// Takes the place of http.cpp and sha256.cpp when WGK_HUB is off.

#include "core/fail.h"
#include "hub/http.h"
#include "hub/sha256.h"

namespace wgk::hub {
namespace {

[[noreturn]] void unsupported() {
  fail(
      "this wgk was built without Hub support\n"
      "  install libcurl and OpenSSL, then build with -DWGK_HUB=ON");
}

}  // namespace

std::optional<Url> parse_url(const std::string& /*text*/, const Url* /*base*/) {
  unsupported();
}
Transport open_transport(const Settings& /*settings*/) {
  unsupported();
}
Hasher::Hasher(Algorithm /*algorithm*/) {
  unsupported();
}
void Hasher::add(std::string_view /*bytes*/) {
  unsupported();
}
std::string Hasher::hex() && {
  unsupported();
}
std::string sha256_base64(std::string_view /*bytes*/) {
  unsupported();
}
std::string sha256_hex(std::string_view /*bytes*/) {
  unsupported();
}

}  // namespace wgk::hub
