#include "runtime/call_key.h"

namespace wgk::runtime {

template <typename Scalar>
void CallKey::add_scalar(Scalar value) {
  bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void CallKey::add_text(std::string_view text) {
  add_scalar(text.size());
  bytes_ += text;
}

void CallKey::add_bytes(std::span<const std::byte> bytes) {
  add_text({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

void CallKey::add_integers(std::span<const std::int64_t> integers) {
  add_bytes(std::as_bytes(integers));
}

void CallKey::add_numbers(std::span<const double> numbers) {
  add_bytes(std::as_bytes(numbers));
}

void CallKey::add_input(std::string_view name, DType dtype, const Shape& shape) {
  add_scalar('i');
  add_text(name);
  add_scalar(dtype);
  add_integers(shape);
}

void CallKey::add_attribute(const Attribute& attribute) {
  const Attribute::Value& value = attribute.value();
  add_scalar(static_cast<char>(value.index()));
  if (const auto* flag = std::get_if<bool>(&value)) add_scalar(*flag);
  if (const auto* number = std::get_if<double>(&value)) add_scalar(*number);
  if (const auto* text = std::get_if<std::string>(&value)) add_text(*text);
  if (const auto* items = std::get_if<Attribute::List>(&value)) {
    add_scalar(items->size());
    for (const Attribute& item : *items) add_attribute(item);
  }
  if (const auto* members = std::get_if<Attribute::Members>(&value)) {
    add_scalar(members->size());
    for (const auto& [key, member] : *members) {
      add_text(key);
      add_attribute(member);
    }
  }
}

void CallKey::add_attributes(const Attributes& attributes) {
  add_scalar(attributes.size());
  for (const auto& [name, attribute] : attributes) {
    add_text(name);
    add_attribute(attribute);
  }
}

void CallKey::add_options(const CallOptions& options) {
  add_scalar('o');
  add_attributes(options.attrs);
  add_attributes(options.args);
  add_attributes(options.tunables);
  add_text(options.variant);
  for (const auto& [name, output] : options.outputs) {
    add_text(name);
    add_scalar(output.dtype ? static_cast<int>(*output.dtype) : -1);
    add_scalar(output.shape.has_value());
    if (output.shape) add_integers(*output.shape);
  }
}

}  // namespace wgk::runtime
