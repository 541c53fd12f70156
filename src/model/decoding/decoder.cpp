#include "model/decoding/decoder.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/dtype.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/shape.h"

namespace wgk::model {
namespace {

constexpr std::size_t max_tested_shapes = 1024;

/// As every byte of a float32 or a float16, this is an ordinary number: about 3, or 2.
constexpr std::byte loud_filler{0x40};

/// Leaves a row spare after this step's, so that there is padding to test. Each capacity costs a
/// plan, so they double at first; later they grow by a quarter, to waste less memory.
std::int64_t capacity_for(std::int64_t past) {
  const auto needed = static_cast<std::uint64_t>(std::max<std::int64_t>(past + 2, 128));
  const std::uint64_t step = needed <= 1024 ? std::bit_ceil(needed) : std::bit_floor(needed) / 4;
  return static_cast<std::int64_t>(round_up(needed, step));
}

HostTensor with_zero_columns(const HostTensor& matrix, std::int64_t columns) {
  const std::int64_t rows = matrix.shape().front();
  HostTensor wider(matrix.dtype(), {rows, columns});
  std::ranges::fill(wider.bytes(), std::byte{0});
  const std::size_t row_bytes = matrix.bytes().size() / rows;
  for (std::int64_t row = 0; row < rows; ++row) {
    std::ranges::copy(matrix.bytes().subspan(row * row_bytes, row_bytes),
                      wider.bytes().subspan(row * (wider.bytes().size() / rows)).begin());
  }
  return wider;
}

/// Otherwise a sequence may attend to nothing, and then the filler counts as much as its past.
bool attends_to_new_token(const HostTensor& mask) {
  const auto columns = static_cast<std::size_t>(mask.shape().back());
  for (std::size_t last = columns - 1; last < mask.element_count(); last += columns) {
    double element = 0;
    read_elements(mask, last, {&element, 1});
    if (element != 1) return false;
  }
  return true;
}

/// Whether `part` is the corner of `whole` in which every index is least.
bool is_corner_of(const HostTensor& part, const HostTensor& whole) {
  const Shape& shape = part.shape();
  if (shape == whole.shape()) return std::ranges::equal(part.bytes(), whole.bytes());
  if (!std::ranges::equal(shape, whole.shape(), std::less_equal())) return false;
  const std::size_t size = host_element_bytes(part.dtype());
  for (std::size_t index = 0; index < part.element_count(); ++index) {
    std::size_t offset = 0;
    std::size_t stride = 1;
    for (std::size_t axis = shape.size(), rest = index; axis-- > 0; rest /= shape[axis]) {
      offset += rest % shape[axis] * stride;
      stride *= whole.shape()[axis];
    }
    if (!std::ranges::equal(part.bytes().subspan(index * size, size),
                            whole.bytes().subspan(offset * size, size))) {
      return false;
    }
  }
  return true;
}

bool is_corner_of(const Value& part, const Value& whole) {
  const bool is_same_constant = part.constant() && whole.constant() &&
                                part.constant()->key() == whole.constant()->key() &&
                                part.shape() == whole.shape();
  return is_same_constant || is_corner_of(part.on_host(), whole.on_host());
}

}  // namespace

std::unique_ptr<Decoder> Decoder::find(std::string name, const Routine& routine,
                                       const std::vector<TensorDeclaration>& inputs,
                                       Executor& executor) {
  std::optional<DecoderForm> form = find_decoder_form(routine, inputs);
  return form ? std::make_unique<Decoder>(std::move(name), std::move(*form), executor) : nullptr;
}

std::optional<std::vector<Value>> Decoder::run(const std::vector<Value>& inputs,
                                               const Watch& watch) {
  const std::optional<std::int64_t> past = past_length(inputs);
  if (!past) return std::nullopt;
  if (!routines_) routines_.emplace(form_);
  if (!caches_) caches_.emplace(executor_.session());

  CacheList caches = continued_caches(inputs);
  const std::int64_t capacity = caches.empty() ? capacity_for(*past) : caches.front()->capacity();
  std::vector<Value> padded_inputs = padded(inputs, capacity);
  key_.clear();
  for (const Value& input : padded_inputs) key_.add_input({}, input.dtype(), input.shape());
  auto verdict = may_pad_.find(key_.bytes());
  if (verdict == may_pad_.end()) {
    if (*past + 1 == capacity) return std::nullopt;  // There is no padding to test.
    const std::string fault = test_padding(inputs, *past, capacity, watch);
    if (!fault.empty() && !std::exchange(has_warned_, true)) {
      executor_.session().warning_handler()(
          fmt::format("{}: each decoded token needs a new plan, since {}", name_, fault));
    }
    if (may_pad_.size() >= max_tested_shapes) may_pad_.clear();
    verdict = may_pad_.emplace(key_.bytes(), fault.empty()).first;
  }
  if (!verdict->second) return std::nullopt;

  if (caches.empty()) caches = make_caches(inputs, capacity, std::byte{0});
  std::vector<Value> outputs = run_step(std::move(padded_inputs), caches, watch);
  for (std::size_t index = 0; index < caches.size(); ++index) {
    outputs[form_.caches[index].output] = Value(caches_->used_rows_of(std::move(caches[index])));
  }
  return outputs;
}

std::optional<std::int64_t> Decoder::past_length(const std::vector<Value>& inputs) const {
  const Shape& mask = inputs[form_.mask].shape();
  if (mask.size() != 2 || element_count(mask) == 0) return std::nullopt;
  const std::int64_t past = mask.back() - 1;
  for (const CacheUse& use : form_.caches) {
    const Value& input = inputs[use.input];
    if (input.shape().size() <= use.axis || input.shape()[use.axis] != past) return std::nullopt;
    std::uint64_t row_bytes = gpu_element_bytes(input.dtype());
    for (std::size_t axis = use.axis + 1; axis < input.shape().size(); ++axis) {
      row_bytes *= input.shape()[axis];
    }
    if (row_bytes % 4 != 0) return std::nullopt;
  }
  if (form_.condition && to_numbers(inputs[*form_.condition].on_host()) != std::vector{1.0}) {
    return std::nullopt;
  }
  return attends_to_new_token(inputs[form_.mask].on_host()) ? std::optional(past) : std::nullopt;
}

Decoder::CacheList Decoder::continued_caches(const std::vector<Value>& inputs) const {
  CacheList caches;
  caches.reserve(form_.caches.size());
  for (const CacheUse& use : form_.caches) {
    std::shared_ptr<Cache> cache = caches_->continued_by(inputs[use.input], use.axis);
    if (!cache || cache->used_rows == cache->capacity()) return {};
    if (!caches.empty() && cache->capacity() != caches.front()->capacity()) return {};
    if (std::ranges::find(caches, cache) != caches.end()) return {};
    caches.push_back(std::move(cache));
  }
  return caches;
}

Decoder::CacheList Decoder::make_caches(const std::vector<Value>& inputs, std::int64_t capacity,
                                        std::byte filler) const {
  CacheList caches;
  for (const CacheUse& use : form_.caches) {
    caches.push_back(caches_->make(inputs[use.input], use.axis, capacity, filler));
  }
  return caches;
}

std::vector<Value> Decoder::padded(const std::vector<Value>& inputs, std::int64_t capacity) {
  std::vector<Value> values;
  values.reserve(inputs.size() + form_.caches.size() + 1);
  values = inputs;
  values[form_.mask] = Value(with_zero_columns(inputs[form_.mask].on_host(), capacity));
  for (const CacheUse& use : form_.caches) {
    Value& past = values[use.input];
    Shape shape = past.shape();
    shape[use.axis] = capacity - 1;
    if (!stand_in_ || stand_in_->dtype() != past.dtype() || stand_in_->shape() != shape) {
      stand_in_ = Value(HostTensor(past.dtype(), std::move(shape)));
    }
    past = *stand_in_;
  }
  return values;
}

std::vector<Value> Decoder::run_step(std::vector<Value> padded_inputs, const CacheList& caches,
                                     const Watch& watch) {
  const std::int64_t sequences = padded_inputs[form_.mask].shape().front();
  const auto row = static_cast<std::int32_t>(caches.front()->used_rows);
  for (const std::shared_ptr<Cache>& cache : caches) {
    padded_inputs.emplace_back(cache->whole);
    ++cache->used_rows;
  }
  padded_inputs.emplace_back(HostTensor({sequences}, std::vector(sequences, row)));
  return executor_.run(routines_->step, std::move(padded_inputs), watch);
}

std::string Decoder::test_padding(std::vector<Value> inputs, std::int64_t past,
                                  std::int64_t capacity, const Watch& watch) {
  // A masked token could hide a difference, such as where a sliding window starts.
  HostTensor ones(inputs[form_.mask].dtype(), inputs[form_.mask].shape());
  write_elements(ones, 0, std::vector(ones.element_count(), 1.0));
  inputs[form_.mask] = Value(ones);
  const Watch quiet{.is_cancelled = watch.is_cancelled};
  try {
    const std::vector<Value> exact = executor_.run(routines_->probe, inputs, quiet);
    const std::vector<Value> wide =
        executor_.run(routines_->probe, padded(inputs, capacity), quiet);
    for (std::size_t index = 0; index < exact.size(); ++index) {
      const bool agrees =
          index >= routines_->length_count
              ? is_corner_of(exact[index], wide[index])
              : std::ranges::all_of(to_numbers(exact[index].on_host()), [&](double length) {
                  return length == static_cast<double>(past);
                });
      if (!agrees) return "the model computes positions or a window from the length of its past";
    }
    return ignores_filler(inputs, capacity, quiet)
               ? ""
               : "the model's results depend on keys and values that its attention mask hides";
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::invalid_input) throw;
    return fmt::format("it fails with a past of {}: {}", capacity - 1, error.what());
  }
}

bool Decoder::ignores_filler(const std::vector<Value>& inputs, std::int64_t capacity,
                             const Watch& watch) {
  const auto results_with = [&](std::byte filler) {
    const std::vector<Value> outputs =
        run_step(padded(inputs, capacity), make_caches(inputs, capacity, filler), watch);
    std::vector<HostTensor> results;
    for (std::size_t output = 0; output < outputs.size(); ++output) {
      if (std::ranges::count(form_.caches, output, &CacheUse::output) > 0) continue;
      results.push_back(outputs[output].on_host());
    }
    return results;
  };
  return std::ranges::equal(
      results_with(loud_filler), results_with(std::byte{0}),
      [](const HostTensor& loud, const HostTensor& plain) { return is_corner_of(loud, plain); });
}

}  // namespace wgk::model
