#include "model/decoding/decoder.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/dtype.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/shape.h"
#include "model/decoding/true_lengths.h"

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

std::int64_t count_sequences(const DecoderForm& form, const std::vector<Value>& inputs) {
  return inputs[form.mask.value_or(form.caches.front().input)].shape().front();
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
  if (!caches_) caches_.emplace(executor_.session());

  CacheList caches = continued_caches(inputs);
  const std::int64_t capacity = caches.empty() ? capacity_for(*past) : caches.front()->capacity();
  std::vector<Value> padded_inputs = padded(inputs, *past, capacity);
  key_.clear();
  for (const Value& input : padded_inputs) key_.add_input({}, input.dtype(), input.shape());
  auto chosen = chosen_.find(key_.bytes());
  if (chosen == chosen_.end()) {
    if (*past + 1 == capacity) return std::nullopt;  // There is no padding to test.
    const PaddedRoutines* routines = choose_routines(inputs, *past, capacity, watch);
    if (chosen_.size() >= max_tested_shapes) chosen_.clear();
    chosen = chosen_.emplace(key_.bytes(), routines).first;
  }
  if (chosen->second == nullptr) return std::nullopt;

  if (caches.empty()) caches = make_caches(inputs, capacity, std::byte{0});
  std::vector<Value> outputs = run_step(*chosen->second, std::move(padded_inputs), caches, watch);
  for (std::size_t index = 0; index < caches.size(); ++index) {
    outputs[form_.caches[index].output] = Value(caches_->used_rows_of(std::move(caches[index])));
  }
  return outputs;
}

std::optional<std::int64_t> Decoder::past_length(const std::vector<Value>& inputs) const {
  const auto has_its_rank = [&](const CacheUse& use) {
    return inputs[use.input].shape().size() == use.rank;  // A default's is not checked.
  };
  if (!std::ranges::all_of(form_.caches, has_its_rank)) return std::nullopt;
  const CacheUse& first = form_.caches.front();
  const std::int64_t past = inputs[first.input].shape()[first.axis];
  if (form_.mask) {
    const Shape& mask = inputs[*form_.mask].shape();
    if (mask.size() != 2 || mask.front() == 0 || mask.back() != past + 1) return std::nullopt;
  } else if (element_count(inputs[first.input].shape()) == 0) {
    return std::nullopt;  // A prompt, which is not worth a test.
  }
  for (const CacheUse& use : form_.caches) {
    const Value& input = inputs[use.input];
    if (input.shape()[use.axis] != past) return std::nullopt;
    std::uint64_t row_bytes = gpu_element_bytes(input.dtype());
    for (std::size_t axis = use.axis + 1; axis < input.shape().size(); ++axis) {
      row_bytes *= input.shape()[axis];
    }
    if (row_bytes % 4 != 0) return std::nullopt;
  }
  if (form_.condition && to_numbers(inputs[*form_.condition].on_host()) != std::vector{1.0}) {
    return std::nullopt;
  }
  if (form_.mask && !attends_to_new_token(inputs[*form_.mask].on_host())) return std::nullopt;
  return past;
}

bool Decoder::adds_one_token(const std::vector<Value>& inputs, std::int64_t past,
                             const Watch& watch) {
  if (form_.mask) return true;
  if (!sizing_) sizing_ = sizing_routine(form_);
  const Value sizes = executor_.run(*sizing_, padded(inputs, past, past + 1), watch).front();
  return to_integers(sizes.on_host())[form_.caches.front().axis] == past + 1;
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

std::vector<Value> Decoder::padded(const std::vector<Value>& inputs, std::int64_t past,
                                   std::int64_t capacity) {
  std::vector<Value> values;
  values.reserve(inputs.size() + form_.caches.size() + 3);
  values = inputs;
  if (form_.mask) {
    values[*form_.mask] = Value(with_zero_columns(inputs[*form_.mask].on_host(), capacity));
  }
  for (const CacheUse& use : form_.caches) {
    Value& input = values[use.input];
    Shape shape = input.shape();
    shape[use.axis] = capacity - 1;
    if (!stand_in_ || stand_in_->dtype() != input.dtype() || stand_in_->shape() != shape) {
      stand_in_ = Value(HostTensor(input.dtype(), std::move(shape)));
    }
    input = *stand_in_;
  }
  const std::int64_t sequences = count_sequences(form_, values);
  values.emplace_back(HostTensor(Shape{}, std::vector{capacity - 1 - past}));
  values.emplace_back(HostTensor({sequences}, std::vector(sequences, past + 1)));
  return values;
}

std::vector<Value> Decoder::run_step(const PaddedRoutines& routines,
                                     std::vector<Value> padded_inputs, const CacheList& caches,
                                     const Watch& watch) {
  const std::int64_t sequences = count_sequences(form_, padded_inputs);
  const auto row = static_cast<std::int32_t>(caches.front()->used_rows);
  for (const std::shared_ptr<Cache>& cache : caches) {
    padded_inputs.emplace_back(cache->whole);
    ++cache->used_rows;
  }
  padded_inputs.emplace_back(HostTensor({sequences}, std::vector(sequences, row)));
  return executor_.run(routines.step, std::move(padded_inputs), watch);
}

const PaddedRoutines* Decoder::choose_routines(const std::vector<Value>& inputs, std::int64_t past,
                                               std::int64_t capacity, const Watch& watch) {
  const Watch quiet{.is_cancelled = watch.is_cancelled};
  if (!adds_one_token(inputs, past, quiet)) return nullptr;
  if (!as_written_) as_written_.emplace(form_);
  if (test_padding(*as_written_, inputs, past, capacity, quiet).empty()) return &*as_written_;
  if (!with_true_lengths_) with_true_lengths_.emplace(with_true_lengths(form_));
  const std::string fault = test_padding(*with_true_lengths_, inputs, past, capacity, quiet);
  if (fault.empty()) return &*with_true_lengths_;
  if (!std::exchange(has_warned_, true)) {
    executor_.session().warning_handler()(
        fmt::format("{}: each decoded token needs a new plan, since {}", name_, fault));
  }
  return nullptr;
}

std::string Decoder::test_padding(const PaddedRoutines& routines, std::vector<Value> inputs,
                                  std::int64_t past, std::int64_t capacity, const Watch& watch) {
  if (form_.mask) {
    // A masked token could hide a difference, such as where a sliding window starts.
    HostTensor ones(inputs[*form_.mask].dtype(), inputs[*form_.mask].shape());
    write_elements(ones, 0, std::vector(ones.element_count(), 1.0));
    inputs[*form_.mask] = Value(ones);
  }
  try {
    const std::vector<Value> exact =
        executor_.run(routines.probe, padded(inputs, past, past + 1), watch);
    const std::vector<Value> wide =
        executor_.run(routines.probe, padded(inputs, past, capacity), watch);
    for (std::size_t index = 0; index < exact.size(); ++index) {
      const bool agrees =
          index >= routines.length_count
              ? is_corner_of(exact[index], wide[index])
              : std::ranges::all_of(to_numbers(exact[index].on_host()), [&](double length) {
                  return length == static_cast<double>(past);
                });
      if (!agrees) return "the model uses the length of its past in a way that wgk cannot follow";
    }
    return ignores_filler(routines, inputs, past, capacity, watch)
               ? ""
               : "the model's results depend on the unused rows of a cache";
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::invalid_input) throw;
    return fmt::format("it fails with a past of {}: {}", capacity - 1, error.what());
  }
}

bool Decoder::ignores_filler(const PaddedRoutines& routines, const std::vector<Value>& inputs,
                             std::int64_t past, std::int64_t capacity, const Watch& watch) {
  const auto results_with = [&](std::byte filler) {
    const std::vector<Value> outputs = run_step(routines, padded(inputs, past, capacity),
                                                make_caches(inputs, capacity, filler), watch);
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
