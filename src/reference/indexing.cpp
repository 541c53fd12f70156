#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "core/elements.h"
#include "core/fail.h"
#include "reference/families.h"
#include "reference/positions.h"

namespace wgk::reference {
namespace indexing {
namespace {

std::size_t read_axis(const Call& call, const HostTensor& data, std::int64_t fallback = 0) {
  return resolve_axis(integer_attribute(call, "axis").value_or(fallback), data.shape().size());
}

Tensors gather(const Call& call) {
  const HostTensor& data = input(call, "data");
  const Shape& index_shape = input(call, "indices").shape();
  const Integers indices = to_integers(input(call, "indices"));
  const auto axis = static_cast<std::ptrdiff_t>(read_axis(call, data));
  Shape shape = data.shape();
  shape.insert(shape.erase(shape.begin() + axis), index_shape.begin(), index_shape.end());
  Integers among_indices;
  return {
      {"output", rearranged(data, shape, [&](const Integers& at, std::int64_t, Integers& source) {
         const auto first = at.begin() + axis;
         const auto last = first + std::ssize(index_shape);
         among_indices.assign(first, last);
         const std::int64_t index =
             indices[index_of_position(among_indices, index_shape).value_or(0)];
         source.assign(at.begin(), first);
         source.push_back(counted_from_start(index, data.shape()[axis]));
         source.insert(source.end(), last, at.end());
       })}};
}

/// Maps a position of `indices` to one of `data`, as GatherElements and ScatterElements do.
class ByElements {
 public:
  explicit ByElements(const Call& call)
      : shape_(input(call, "indices").shape()),
        indices_(to_integers(input(call, "indices"))),
        axis_(read_axis(call, input(call, "data"))),
        size_(input(call, "data").shape()[axis_]) {
    if (shape_.size() != input(call, "data").shape().size()) fail("indices must have data's rank");
  }

  [[nodiscard]] const Shape& shape() const { return shape_; }

  void operator()(const Integers& at, std::int64_t index, Integers& source) const {
    source = at;
    source[axis_] = counted_from_start(indices_[index], size_);
  }

 private:
  Shape shape_;
  Integers indices_;
  std::size_t axis_;
  std::int64_t size_;
};

/// Maps a position among the slices that tuples name to one of `data`.
class ByTuples {
 public:
  explicit ByTuples(const Call& call)
      : data_shape_(input(call, "data").shape()),
        shape_(input(call, "indices", 1).shape()),
        indices_(to_integers(input(call, "indices"))),
        batch_axes_(integer_attribute(call, "batch_dims").value_or(0)),
        depth_(shape_.back()) {
    shape_.pop_back();
    if (batch_axes_ < 0 || batch_axes_ > std::ssize(shape_) ||
        batch_axes_ + depth_ > std::ssize(data_shape_)) {
      fail("indices and batch_dims name more axes than there are");
    }
    const Shape slice(data_shape_.begin() + batch_axes_ + depth_, data_shape_.end());
    slice_rank_ = std::ssize(slice);
    slice_length_ = element_count(slice);
    shape_.insert(shape_.end(), slice.begin(), slice.end());
  }

  [[nodiscard]] const Shape& shape() const { return shape_; }

  void operator()(const Integers& at, std::int64_t index, Integers& source) const {
    source.assign(at.begin(), at.begin() + batch_axes_);
    for (std::int64_t part = 0; part < depth_; ++part) {
      source.push_back(counted_from_start(indices_[index / slice_length_ * depth_ + part],
                                          data_shape_[batch_axes_ + part]));
    }
    source.insert(source.end(), at.end() - slice_rank_, at.end());
  }

 private:
  Shape data_shape_;
  Shape shape_;
  Integers indices_;
  std::int64_t batch_axes_;
  std::int64_t depth_;
  std::int64_t slice_rank_ = 0;
  std::int64_t slice_length_ = 0;
};

template <typename Locator>
Tensors gather_by(const Call& call) {
  const Locator locate(call);
  return {{"output", rearranged(input(call, "data"), locate.shape(), locate)}};
}

double reduce_floats(const std::vector<double>& terms, std::string_view reduction) {
  if (std::ranges::any_of(terms, [](double term) { return std::isnan(term); })) return NAN;
  if (reduction == "max") return std::ranges::max(terms);
  if (reduction == "min") return std::ranges::min(terms);
  if (reduction == "mul")
    return std::accumulate(terms.begin(), terms.end(), 1.0, std::multiplies());
  const double sum = std::accumulate(terms.begin(), terms.end(), 0.0);
  return reduction == "mean" ? sum / static_cast<double>(terms.size()) : sum;
}

/// Rounds down. Quotients and remainders are summed apart, so that nothing overflows.
std::int64_t integer_mean(const Integers& terms) {
  const std::int64_t count = std::ssize(terms);
  std::int64_t quotient = 0;
  std::int64_t remainder = 0;
  for (const std::int64_t term : terms) {
    quotient += term / count;
    remainder += term % count;
  }
  return quotient + remainder / count - (remainder % count < 0 ? 1 : 0);
}

/// Wraps around at 64 bits.
std::uint64_t reduce_integers(const Integers& terms, std::string_view reduction) {
  if (reduction == "max") return std::ranges::max(terms);
  if (reduction == "min") return std::ranges::min(terms);
  if (reduction == "mean") return integer_mean(terms);
  std::uint64_t result = reduction == "mul" ? 1 : 0;
  for (const std::uint64_t term : terms)
    result = reduction == "mul" ? result * term : result + term;
  return result;
}

/// For each element of the data, the updates that go to it.
using Arrivals = std::vector<Integers>;

template <typename Number, typename Store>
void for_each_group(const std::vector<Number>& data, const std::vector<Number>& updates,
                    const Arrivals& arrivals, Store store) {
  for (std::size_t index = 0; index < arrivals.size(); ++index) {
    if (arrivals[index].empty()) continue;
    std::vector<Number> terms{data[index]};
    for (const std::int64_t update : arrivals[index]) terms.push_back(updates[update]);
    store(index, terms);
  }
}

void reduce_into(HostTensor& output, const HostTensor& updates, const Arrivals& arrivals,
                 std::string_view reduction) {
  if (is_floating(output.dtype())) {
    for_each_group(to_numbers(output), to_numbers(updates), arrivals,
                   [&](std::size_t index, const std::vector<double>& terms) {
                     const double result = reduce_floats(terms, reduction);
                     write_elements(output, index, {&result, 1});
                   });
    return;
  }
  const std::size_t size = host_element_bytes(output.dtype());
  for_each_group(to_integers(output), to_integers(updates), arrivals,
                 [&](std::size_t index, const Integers& terms) {
                   std::uint64_t result = reduce_integers(terms, reduction);
                   if (output.dtype() == DType::boolean) result = result != 0 ? 1 : 0;
                   // The low bytes come first, and are the result at the dtype's own width.
                   std::ranges::copy(std::as_bytes(std::span(&result, 1)).first(size),
                                     &output.bytes()[index * size]);
                 });
}

HostTensor own_copy(const HostTensor& tensor) {
  HostTensor copy(tensor.dtype(), tensor.shape());
  std::ranges::copy(tensor.bytes(), copy.bytes().begin());
  return copy;
}

template <typename Locator>
Tensors scatter_by(const Call& call) {
  const Locator locate(call);
  const HostTensor& updates = input(call, "updates");
  if (updates.shape() != locate.shape()) fail("updates must be {}", format_shape(locate.shape()));
  const std::string reduction = string_attribute(call, "reduction").value_or("none");

  HostTensor output = own_copy(input(call, "data"));
  Arrivals arrivals(reduction == "none" ? 0 : output.element_count());
  Integers destination;
  for_each_position(updates.shape(), [&](const Integers& at, std::int64_t update) {
    locate(at, update, destination);
    const auto index = index_of_position(destination, output.shape());
    if (!index) return;
    if (reduction == "none") {
      copy_one_element(updates, update, output, *index);
    } else {
      arrivals[*index].push_back(update);
    }
  });
  if (reduction != "none") reduce_into(output, updates, arrivals, reduction);
  return {{"output", output}};
}

Tensors tensor_scatter(const Call& call) {
  HostTensor cache = own_copy(input(call, "past", 2));
  const HostTensor& update = input(call, "update", cache.shape().size());
  const std::size_t axis = read_axis(call, cache, -2);
  const std::int64_t size = cache.shape()[axis];
  const bool circular = string_attribute(call, "mode") == "circular";
  const HostTensor* given = optional_input(call, "writeIndices");
  const Integers starts = given != nullptr ? to_integers(*given) : Integers(cache.shape()[0]);

  for_each_position(update.shape(), [&](Integers at, std::int64_t from) {
    const std::int64_t start = starts.at(at[0]);
    at[axis] =
        circular ? (start % size + size + at[axis]) % size : std::min(start, size) + at[axis];
    if (const auto to = index_of_position(at, cache.shape()))
      copy_one_element(update, from, cache, *to);
  });
  return {{"present", cache}};
}

}  // namespace
}  // namespace indexing

Family indexing_family() {
  using indexing::ByElements;
  using indexing::ByTuples;
  return {{"ai.onnx.Gather", indexing::gather},
          {"ai.onnx.GatherElements", indexing::gather_by<ByElements>},
          {"ai.onnx.GatherND", indexing::gather_by<ByTuples>},
          {"ai.onnx.Scatter", indexing::scatter_by<ByElements>},
          {"ai.onnx.ScatterElements", indexing::scatter_by<ByElements>},
          {"ai.onnx.ScatterND", indexing::scatter_by<ByTuples>},
          {"ai.onnx.TensorScatter", indexing::tensor_scatter}};
}

}  // namespace wgk::reference
