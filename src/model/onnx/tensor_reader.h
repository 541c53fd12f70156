#pragma once

#include <cstdint>
#include <optional>

#include <onnx-ml.pb.h>

#include "model/graph.h"
#include "model/onnx/stored_data.h"

namespace wgk::model {

/// Reads tensors and their types. Where one is beyond wgk it gives nothing, and notes why.
/// A tensor has its elements once `data` has been filled.
class TensorReader {
 public:
  TensorReader(StoredData& data, Lacks& unread) : data_(data), unread_(unread) {}

  [[nodiscard]] std::optional<HostTensor> read(const onnx::TensorProto& proto);
  /// Makes it dense.
  [[nodiscard]] std::optional<HostTensor> read(const onnx::SparseTensorProto& proto);

  void note_if_lacking(const onnx::TypeProto& type);

 private:
  std::optional<DType> read_dtype(int code);

  StoredData& data_;
  Lacks& unread_;
  std::uint64_t dense_bytes_ = 0;
};

[[nodiscard]] DeclaredType declared_type(const onnx::TypeProto& type);

/// The value of an attribute of type INT, INTS, FLOAT or FLOATS.
[[nodiscard]] HostTensor numbers_in(const onnx::AttributeProto& proto);

}  // namespace wgk::model
