#include "check/neighbours.h"

#include <algorithm>

namespace wgk::check {
namespace {

using package::find_named;

plan::Request with_dtype(plan::Request request, const package::Manifest& manifest,
                         const std::string& variable, DType dtype) {
  for (auto& [name, input] : request.inputs) {
    if (find_named(manifest.inputs, name)->type_variable == variable) input.dtype = dtype;
  }
  for (auto& [name, output] : request.options.outputs) {
    if (find_named(manifest.outputs, name)->type_variable == variable) output.dtype = dtype;
  }
  return request;
}

plan::Request with_longer_rows(plan::Request request, std::int64_t length) {
  const auto lengthen = [&](Shape& shape) {
    if (!shape.empty() && shape.back() == length) ++shape.back();
  };
  for (auto& [name, input] : request.inputs) {
    if (!input.values) lengthen(input.shape);
  }
  for (auto& [name, output] : request.options.outputs) output.shape.reset();
  return request;
}

}  // namespace

std::vector<plan::Request> neighbours_of(const plan::Request& request,
                                         const package::Manifest& manifest) {
  std::vector<plan::Request> neighbours;
  const auto port = std::ranges::find_if(manifest.inputs, [&](const package::Port& input) {
    return request.inputs.contains(input.name);
  });
  if (port == manifest.inputs.end()) return neighbours;

  const plan::InputSpec& input = request.inputs.at(port->name);
  for (const DType dtype : port->dtypes) {
    if (dtype != input.dtype) {
      neighbours.push_back(with_dtype(request, manifest, port->type_variable, dtype));
    }
  }
  if (!input.shape.empty()) neighbours.push_back(with_longer_rows(request, input.shape.back()));
  return neighbours;
}

}  // namespace wgk::check
