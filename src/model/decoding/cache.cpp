#include "model/decoding/cache.h"

#include <utility>
#include <vector>

#include "plan/slots.h"
#include "runtime/device_tensor.h"

namespace wgk::model {
namespace {

constexpr std::string_view row_copy_manifest = R"json({
  "domain": "wgk",
  "name": "CopyRows",
  "inputs": {
    "destination": { "dtype": "T" },
    "source": { "dtype": "T" },
    "position": { "dtype": "int32" }
  },
  "outputs": { "destination": { "dtype": "T" } },
  "attributes": { "axis": { "default": 0 }, "rows": {} },
  "typeConstraints": { "T": ["float32", "float16"] },
  "derive": {
    "rowCount": "attrs.rows | default(1)",
    "rowWords": "inner(shapes.source, attrs.axis) / (2 if tensorDtypes.source == 'float16' else 1)",
    "words": "outer(shapes.source, attrs.axis) * rowCount * rowWords"
  },
  "when": ["attrs.rows is defined or shapes.source[attrs.axis] == 1"],
  "variants": [{
    "id": "words",
    "passes": [{
      "shader": "copy-rows.wgsl.jinja",
      "bindings": [
        { "name": "destination", "buffer": "storage", "elementType": "u32" },
        { "name": "source", "elementType": "u32" },
        "position",
        { "name": "params", "struct": [
          { "name": "words", "type": "u32", "value": "words" },
          { "name": "rowWords", "type": "u32", "value": "rowWords" },
          { "name": "runWords", "type": "u32", "value": "rowCount * rowWords" },
          { "name": "sourceRows", "type": "u32", "value": "shapes.source[attrs.axis]" },
          { "name": "destinationRows", "type": "u32", "value": "shapes.destination[attrs.axis]" }
        ] }
      ],
      "dispatch": { "threads": "words", "workgroupSize": 128 }
    }]
  }]
})json";

constexpr std::string_view row_copy_shader = R"wgsl({{ env.wgsl.resourceDeclarations }}

@compute @workgroup_size(128)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let word = id.x + id.y * groups.x * 128u;
  if (word >= params.words) { return; }
  let run = word / params.runWords;
  let offset = word - run * params.runWords;
  destination[(run * params.destinationRows + u32(position[0])) * params.rowWords + offset] =
      source[run * params.sourceRows * params.rowWords + offset];
}
)wgsl";

}  // namespace

package::PackagePtr row_copy_package() {
  static const package::PackagePtr package = package::open_source(package::memory_source(
      "wgk.CopyRows", {{"manifest.json", std::string(row_copy_manifest)},
                       {"copy-rows.wgsl.jinja", std::string(row_copy_shader)}}));
  return package;
}

struct Caches::Copier {
  std::shared_ptr<runtime::Session> session;
  Kernel kernel;
  Tensor first_row;

  [[nodiscard]] std::shared_ptr<runtime::DeviceTensor> allocate(DType dtype, Shape shape,
                                                                std::size_t axis,
                                                                std::int64_t rows) const {
    shape[axis] = rows;
    return std::make_shared<runtime::DeviceTensor>(session,
                                                   plan::plain_slot(dtype, std::move(shape)));
  }

  void copy(const Tensor& source, const Tensor& destination, std::size_t axis,
            std::int64_t rows) const {
    if (rows == 0) return;
    kernel({{"source", source}, {"destination", destination}, {"position", first_row}},
           {.attrs = {{"axis", axis}, {"rows", rows}}});
  }
};

class Caches::Prefix : public runtime::DeferredElements {
 public:
  Prefix(std::shared_ptr<const Copier> by, std::shared_ptr<Cache> of)
      : copier(std::move(by)), cache(std::move(of)), rows(cache->used_rows) {}

  [[nodiscard]] gpu::BufferView gather() const override {
    const Tensor& whole = cache->whole;
    const auto dense = copier->allocate(whole.dtype(), whole.shape(), cache->axis, rows);
    copier->copy(whole, Tensor(dense), cache->axis, rows);
    return dense->view();
  }

  std::shared_ptr<const Copier> copier;
  std::shared_ptr<Cache> cache;
  std::int64_t rows;
};

Caches::Caches(runtime::Session& session)
    : copier_(std::make_shared<const Copier>(
          Copier{session.shared_from_this(), session.kernel(row_copy_package()),
                 session.upload(HostTensor({1}, std::vector<std::int32_t>{0}))})) {}

const Caches::Prefix* Caches::prefix_in(const Value& value, std::size_t axis) const {
  const Tensor* tensor = value.on_device_already();
  if (tensor == nullptr) return nullptr;
  const auto* prefix = dynamic_cast<const Prefix*>(
      runtime::DeviceTensor::of(*tensor, *copier_->session)->deferred());
  return prefix != nullptr && prefix->cache->axis == axis ? prefix : nullptr;
}

std::shared_ptr<Cache> Caches::continued_by(const Value& value, std::size_t axis) const {
  const Prefix* prefix = prefix_in(value, axis);
  const bool continues =
      prefix != nullptr && prefix->copier == copier_ && prefix->rows == prefix->cache->used_rows;
  return continues ? prefix->cache : nullptr;
}

std::shared_ptr<Cache> Caches::make(const Value& rows, std::size_t axis, std::int64_t capacity,
                                    std::byte filler) const {
  const auto whole = copier_->allocate(rows.dtype(), rows.shape(), axis, capacity);
  gpu::Context& context = copier_->session->context();
  if (filler == std::byte{0}) {
    context.clear(whole->view());
  } else {
    context.write(whole->view(), std::vector(whole->view().size_bytes, filler));
  }
  const auto cache = std::make_shared<Cache>(Cache{Tensor(whole), axis, rows.shape()[axis]});
  const Prefix* prefix = prefix_in(rows, axis);
  copier_->copy(prefix != nullptr ? prefix->cache->whole : rows.to_tensor(*copier_->session),
                cache->whole, axis, cache->used_rows);
  return cache;
}

Tensor Caches::used_rows_of(std::shared_ptr<Cache> cache) const {
  const DType dtype = cache->whole.dtype();
  Shape shape = cache->whole.shape();
  shape[cache->axis] = cache->used_rows;
  return Tensor(std::make_shared<runtime::DeviceTensor>(
      copier_->session, dtype, std::move(shape),
      std::make_shared<const Prefix>(copier_, std::move(cache))));
}

}  // namespace wgk::model
