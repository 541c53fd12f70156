// The input is an ONNX file. Beside it is data.bin, of 4,096 bytes.

#include <fstream>
#include <string>

#include "fuzzer.h"
#include "model/onnx_file.h"
#include "support/temporary_folder.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace wgk;
  static const testing::TemporaryFolder folder;
  [[maybe_unused]] static const bool once =
      (std::ofstream(folder.path() / "data.bin") << std::string(4096, 'x')).good();
  const std::filesystem::path path = folder.path() / "model.onnx";
  std::filesystem::remove(path);  // Some file systems flush a file that is overwritten.
  std::ofstream(path, std::ios::binary) << fuzz::as_text(data, size);

  // With no package, each function of the specification is inlined too.
  const auto has_package = [](std::string_view /*operator_id*/) { return false; };
  fuzz::succeeds([&] { return model::read_onnx_file(path, has_package); });
  return 0;
}
