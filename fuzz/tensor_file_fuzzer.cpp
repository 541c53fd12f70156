// The input is a .npy or safetensors file.

#include <fstream>
#include <optional>

#include "core/tensor_file.h"
#include "fuzzer.h"
#include "support/temporary_folder.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace wgk;
  static const testing::TemporaryFolder folder;
  const std::filesystem::path path = folder.path() / "tensor";
  std::filesystem::remove(path);  // Some file systems flush a file that is overwritten.
  std::ofstream(path, std::ios::binary) << fuzz::as_text(data, size);

  std::optional<TensorType> type;
  fuzz::succeeds([&] { type = read_tensor_type(path, "x"); });
  fuzz::succeeds([&] {
    const HostTensor tensor = read_tensor_file(path, "x");
    fuzz::require(type && type->dtype == tensor.dtype() && type->shape == tensor.shape(),
                  "read_tensor_type foretells read_tensor_file");
  });
  return 0;
}
