#pragma once

#include <cstdint>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "cases/case.h"
#include "gpu/context.h"
#include "wgk/kernel.h"

namespace wgk::testing {

inline constexpr double inf = std::numeric_limits<double>::infinity();
inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();

struct OperatorCall {
  std::string op;
  cases::Tensors inputs;
  Attributes attrs{};
  Attributes tunables{};
  Attributes args{};
};

/// One device for all tests, so that they share its pipelines.
[[nodiscard]] gpu::Context& device();

/// float32, and float16 where the device has it.
[[nodiscard]] std::vector<DType> float_types();

/// How many random cases to try. A software adapter compiles each shader very slowly.
[[nodiscard]] int rounds(int on_software);

/// `values` are repeated to fill the shape.
[[nodiscard]] HostTensor tensor(const Shape& shape, const std::vector<double>& values,
                                DType dtype = DType::float32);

/// Empty if `got` is `want`, but for rounding.
[[nodiscard]] std::string mismatch(const HostTensor& got, const HostTensor& want);

/// Expects `want` as the only output of every eligible variant, planned for `profile`.
void expect_output(const OperatorCall& call, const HostTensor& want,
                   const plan::DeviceProfile& profile);

/// The same for the device as it is, and without subgroups at WebGPU's default limits.
void expect_output(const OperatorCall& call, const HostTensor& want);

[[nodiscard]] HostTensor reference_output(const OperatorCall& call);

inline void expect_reference_output(const OperatorCall& call) {
  expect_output(call, reference_output(call));
}

/// Seeded draws that are the same on every platform.
class Draws {
 public:
  explicit Draws(std::uint64_t seed) : engine_(seed) {}

  /// From `low` to `high`, both included.
  std::int64_t between(std::int64_t low, std::int64_t high);

  /// From 1 to `most`: as likely to be short as long, and often at or next to a power of two.
  std::int64_t size(std::int64_t most);

  template <typename T>
  T one_of(const std::vector<T>& choices) {
    return choices[between(0, std::ssize(choices) - 1)];
  }

  HostTensor values(DType dtype, const Shape& shape) {
    return cases::random_tensor(dtype, shape, engine_());
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace wgk::testing
