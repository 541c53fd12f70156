#include "model/session/slices.h"

#include <algorithm>
#include <numeric>

#include "core/dtype.h"
#include "core/fail.h"
#include "core/shape.h"
#include "plan/slots.h"
#include "runtime/device_tensor.h"

namespace wgk::model {
namespace {

std::uint64_t bytes_on_gpu(DType dtype, const Shape& shape) {
  return element_count(shape) * gpu_element_bytes(dtype);
}

/// The GPU copies whole words, so an odd number of float16 goes by way of the host.
bool is_whole_words(std::uint64_t size_bytes) {
  return size_bytes % 4 == 0 && size_bytes > 0;
}

gpu::BufferView plain_view(runtime::Session& session, const Value& value) {
  return value.bound_to(session, plan::plain_slot(value.dtype(), value.shape()));
}

}  // namespace

Value slice_at(runtime::Session& session, const Value& whole, std::int64_t index) {
  const Shape shape(whole.shape().begin() + 1, whole.shape().end());
  const std::uint64_t size_bytes = bytes_on_gpu(whole.dtype(), shape);
  if (!is_whole_words(size_bytes)) {
    HostTensor slice(whole.dtype(), shape);
    const std::size_t size = slice.bytes().size();
    std::ranges::copy(whole.on_host().bytes().subspan(index * size, size), slice.bytes().begin());
    return Value(slice);
  }
  const auto slice = std::make_shared<runtime::DeviceTensor>(
      session.shared_from_this(), plan::plain_slot(whole.dtype(), shape));
  session.context().copy(plain_view(session, whole).subview(index * size_bytes, size_bytes),
                         slice->view());
  return Value(Tensor(slice));
}

Value stack_slices(runtime::Session& session, const std::vector<Value>& slices) {
  const Value& first = slices.front();
  for (const Value& slice : slices) {
    if (slice.dtype() == first.dtype() && slice.shape() == first.shape()) continue;
    fail("a scan output is {} {} in the first iteration, and {} {} in a later one", first.dtype(),
         format_shape(first.shape()), slice.dtype(), format_shape(slice.shape()));
  }
  Shape shape = first.shape();
  shape.insert(shape.begin(), std::ssize(slices));
  const std::uint64_t size_bytes = bytes_on_gpu(first.dtype(), first.shape());
  if (!is_whole_words(size_bytes)) {
    HostTensor whole(first.dtype(), shape);
    auto next = whole.bytes().begin();
    for (const Value& slice : slices) next = std::ranges::copy(slice.on_host().bytes(), next).out;
    return Value(whole);
  }
  const auto whole = std::make_shared<runtime::DeviceTensor>(
      session.shared_from_this(), plan::plain_slot(first.dtype(), shape));
  for (std::size_t index = 0; index < slices.size(); ++index) {
    session.context().copy(plain_view(session, slices[index]).subview(0, size_bytes),
                           whole->view().subview(index * size_bytes, size_bytes));
  }
  return Value(Tensor(whole));
}

Value move_axis(runtime::Session& session, const Value& value, std::size_t from, std::size_t to) {
  if (from == to) return value;
  std::vector<std::size_t> order(value.shape().size());
  std::iota(order.begin(), order.end(), 0);
  std::erase(order, from);
  order.insert(order.begin() + static_cast<std::ptrdiff_t>(to), from);
  const Kernel transpose = session.kernel(package::find_builtin("ai.onnx.Transpose"));
  return Value(transpose({{"x", value.to_tensor(session)}}, {.attrs = {{"perm", order}}}).at("y"));
}

}  // namespace wgk::model
