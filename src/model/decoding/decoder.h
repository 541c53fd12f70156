#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/decoding/cache.h"
#include "model/decoding/padded_routines.h"
#include "model/session/executor.h"

namespace wgk::model {

/// Runs a decoder's one-token steps with one plan for many lengths.
///
/// Each step is run as if the past filled a cache of fixed capacity: the new keys and values are
/// written in place at their true row, and zeros pad the attention mask. That is right only if the
/// model honours its mask and does nothing else with the length, so each capacity is tested first.
/// A model that fails is tested again as with_true_lengths makes it, which costs some dispatches.
class Decoder {
 public:
  /// Null unless the model has the form of a decoder. `executor` must outlive the result.
  [[nodiscard]] static std::unique_ptr<Decoder> find(std::string name, const Routine& routine,
                                                     const std::vector<TensorDeclaration>& inputs,
                                                     Executor& executor);

  Decoder(std::string name, DecoderForm form, Executor& executor)
      : name_(std::move(name)), form_(std::move(form)), executor_(executor) {}

  /// The model's outputs; or nothing, if these inputs must be run as they are.
  [[nodiscard]] std::optional<std::vector<Value>> run(const std::vector<Value>& inputs,
                                                      const Watch& watch);

 private:
  using CacheList = std::vector<std::shared_ptr<Cache>>;

  /// The length of the past, unless the inputs are plainly no step of one token.
  [[nodiscard]] std::optional<std::int64_t> past_length(const std::vector<Value>& inputs) const;
  [[nodiscard]] bool adds_one_token(const std::vector<Value>& inputs, std::int64_t past,
                                    const Watch& watch);
  /// Empty unless every past is the whole of a cache, and all those have the same spare room.
  [[nodiscard]] CacheList continued_caches(const std::vector<Value>& inputs) const;
  [[nodiscard]] CacheList make_caches(const std::vector<Value>& inputs, std::int64_t capacity,
                                      std::byte filler) const;
  /// The form's inputs for a past that leaves one row of `capacity`. The pasts are only shapes.
  [[nodiscard]] std::vector<Value> padded(const std::vector<Value>& inputs, std::int64_t past,
                                          std::int64_t capacity);
  [[nodiscard]] std::vector<Value> run_step(const PaddedRoutines& routines,
                                            std::vector<Value> padded_inputs,
                                            const CacheList& caches, const Watch& watch);

  /// The routines with which padding to `capacity` changes no result. Null if there are none.
  [[nodiscard]] const PaddedRoutines* choose_routines(const std::vector<Value>& inputs,
                                                      std::int64_t past, std::int64_t capacity,
                                                      const Watch& watch);
  /// Why it would change them; empty if it would not.
  [[nodiscard]] std::string test_padding(const PaddedRoutines& routines, std::vector<Value> inputs,
                                         std::int64_t past, std::int64_t capacity,
                                         const Watch& watch);
  [[nodiscard]] bool ignores_filler(const PaddedRoutines& routines,
                                    const std::vector<Value>& inputs, std::int64_t past,
                                    std::int64_t capacity, const Watch& watch);

  std::string name_;
  DecoderForm form_;
  Executor& executor_;
  // Each is made when it is first needed.
  std::optional<Routine> sizing_;
  std::optional<PaddedRoutines> as_written_;
  std::optional<PaddedRoutines> with_true_lengths_;
  std::optional<Caches> caches_;

  std::optional<Value> stand_in_;  ///< The latest past that was only a shape.
  runtime::CallKey key_;
  std::map<std::string, const PaddedRoutines*> chosen_;  ///< By the padded inputs' shapes.
  bool has_warned_ = false;
};

}  // namespace wgk::model
