// Runs model.onnx, which must take four numbers as x and give y.
#include <iostream>

#include <wgk/wgk.h>

int main() try {
  const wgk::Device gpu;
  const wgk::Model model(gpu, "model.onnx");  // Or a Hub id.
  const wgk::HostTensor x({4}, std::vector<float>{1, 2, 3, 4});
  const wgk::Outputs outputs = model.run({{"x", x}});  // A Tensor will do too.
  for (const float value : outputs.at("y").to_vector<float>()) std::cout << value << '\n';
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
