#include "author/card.h"

#include <cctype>
#include <string_view>
#include <vector>

#include <fmt/ranges.h>

#include "lang/json.h"
#include "lang/text.h"
#include "package/manifest.h"

namespace wgk::author {
namespace {

using Row = std::vector<std::string>;

/// One line of Markdown that shows `text` as it is.
std::string plain(std::string_view text) {
  constexpr std::string_view markup = "\\`*_[]<>|#&~$!";
  std::string escaped;
  for (const char c : text) {
    const bool begins_block = escaped.empty() && (c == '-' || c == '+' || c == '=');
    if (begins_block || markup.find(c) != std::string_view::npos) escaped += '\\';
    escaped += std::iscntrl(static_cast<unsigned char>(c)) != 0 ? ' ' : c;
  }
  return escaped;
}

std::string code(std::string_view text) {
  const bool fits_a_span = !text.empty() && text.find_first_of("`|\r\n") == std::string_view::npos;
  return fits_a_span ? fmt::format("`{}`", text) : plain(text);
}

std::string description(const lang::Value& owner) {
  return owner["description"].is_string() ? plain(owner["description"].as_string()) : "";
}

std::string literal(const lang::Value& value) {
  return value.is_undefined() ? "" : code(lang::to_json(value));
}

/// Leaves out a column with no entry, and the whole section if it has no row.
std::string section(std::string_view title, const Row& headings, std::vector<Row> rows) {
  if (rows.empty()) return "";
  std::vector<bool> used(headings.size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) used[i] = used[i] || !row[i].empty();
  }
  rows.insert(rows.begin(), {headings, Row(headings.size(), "---")});

  std::string text = fmt::format("\n## {}\n\n", title);
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (used[i]) text += fmt::format("| {} ", row[i]);
    }
    text += "|\n";
  }
  return text;
}

std::string ports(std::string_view title, const std::vector<package::Port>& all,
                  const lang::Value& json) {
  std::vector<Row> rows;
  for (const package::Port& port : all) {
    Row types;
    for (const DType dtype : port.dtypes) types.emplace_back(to_string(dtype));
    rows.push_back({code(port.name) + (port.optional ? " (optional)" : ""),
                    fmt::format("{}", fmt::join(types, ", ")),
                    port.shape ? code(port.shape->text()) : "", description(json[port.name])});
  }
  return section(title, {"Name", "Types", "Shape", "Description"}, rows);
}

std::string parameters(std::string_view title, const std::vector<package::Parameter>& all,
                       const lang::Value& json) {
  std::vector<Row> rows;
  rows.reserve(all.size());
  for (const package::Parameter& parameter : all) {
    rows.push_back({code(parameter.name) + (parameter.required ? " (required)" : ""),
                    literal(parameter.default_value),
                    parameter.choices ? literal(*parameter.choices) : "",
                    description(json[parameter.name])});
  }
  return section(title, {"Name", "Default", "Allowed values", "Description"}, rows);
}

std::string tunables(const package::Manifest& manifest, const lang::Value& json) {
  std::vector<Row> rows;
  for (const auto& [name, value] : package::all_tunables(manifest)) {
    rows.push_back({code(name), literal(value), description(json[name])});
  }
  return section("Tunables", {"Name", "Default", "Description"}, rows);
}

std::string variants(const package::Manifest& manifest, const lang::Value& json) {
  std::vector<Row> rows;
  for (const package::Variant& variant : manifest.variants) {
    Row& row = rows.emplace_back(Row{code(variant.id), literal(variant.priority), ""});
    for (const lang::Value& written : json.as_list()) {
      if (written["id"].is_string() && written["id"].as_string() == variant.id) {
        row.back() = description(written);
      }
    }
  }
  return section("Variants", {"Id", "Priority", "Description"}, rows);
}

std::string front_matter(const std::string& license) {
  // The Hub knows licences by lower-case ids. A JSON string is a YAML string too.
  return fmt::format(
      "---\nlibrary_name: kernels\n{}tags:\n  - kernel\n  - webgpu\n---\n",
      license.empty() ? "" : fmt::format("license: {}\n", lang::to_json(lang::to_lower(license))));
}

}  // namespace

std::string make_card(const package::Package& package, const std::string& license) {
  const package::Manifest& manifest = package.manifest();
  const lang::Value& json = package.manifest_json();
  const std::string summary = description(json);
  return front_matter(license) +
         fmt::format("\n# {}\n\n{}\n", plain(manifest.id),
                     summary.empty() ? "A WebGPU kernel package." : summary) +
         ports("Inputs", manifest.inputs, json["inputs"]) +
         ports("Outputs", manifest.outputs, json["outputs"]) +
         parameters("Attributes", manifest.attributes, json["attributes"]) +
         parameters("Arguments", manifest.args, json["args"]) +
         tunables(manifest, json["tunables"]) + variants(manifest, json["variants"]);
}

}  // namespace wgk::author
