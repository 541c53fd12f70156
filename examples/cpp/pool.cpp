// Prints the largest value of each channel.
#include <iostream>

#include <wgk/wgk.h>

int main() try {
  const wgk::Device gpu;  // The best adapter.
  const wgk::HostTensor x({1, 2, 2}, std::vector<float>{1, 2, 4, 3});
  const wgk::Tensor y = gpu.kernel("GlobalMaxPool")({{"x", x}}).at("y");  // Stays on the GPU.
  for (const float largest : y.to_vector<float>()) std::cout << largest << '\n';
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
