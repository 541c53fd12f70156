#include "package/package.h"

#include <charconv>
#include <map>
#include <mutex>
#include <system_error>

#include "core/fail.h"
#include "lang/json.h"
#include "package/document.h"
#include "package/manifest.h"
#include "package/node.h"
#include "package/rules.h"

namespace wgk::package {
namespace {

constexpr int supported_spec_major = 2;

void check_manifest_spec(const Node& metadata) {
  const Node spec = metadata["webgpu"]["manifestSpec"];
  if (!spec) return;
  const std::string text = spec.value().is_string() ? spec.text() : lang::to_json(spec.value());
  int major = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), major);
  if (parsed.ec != std::errc() || major > supported_spec_major) {
    fail("{}: found {}, but this release of wgk reads manifestSpec {}.x", spec.place(),
         lang::describe(spec.value()), supported_spec_major);
  }
}

/// FNV-1a. The digest tells versions of a package apart; it does not vouch for them.
std::uint64_t hash_text(std::string_view text, std::uint64_t hash) {
  constexpr std::uint64_t prime = 0x100000001b3;
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * prime;
  return (hash ^ text.size()) * prime;
}

}  // namespace

struct Package::State {
  SourcePtr source;
  SourcePtr templates;  ///< Null, or searched before `source`.
  Origin origin = Origin::foreign;
  lang::Value manifest_json;
  lang::Value rules_json;
  Manifest manifest;
  Rules rules;
  std::vector<std::string> warnings;

  std::mutex mutex;  ///< Guards the members below, which are filled on first use.
  std::map<std::string, lang::Template> shaders;
  std::string digest;
};

Package::Package(SourcePtr source, SourcePtr templates, Origin origin,
                 std::vector<std::string> warnings)
    : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.source = std::move(source);
  state.templates = std::move(templates);
  state.origin = origin;
  state.warnings = std::move(warnings);
  const auto open = [&](const std::string& file) {
    return Node(read_document(*state.source, file), state.source->describe(file), state.warnings);
  };

  check_manifest_spec(open("metadata.json"));
  const Node manifest = open("manifest.json");
  if (!manifest) manifest.refuse("no such file");
  state.manifest_json = manifest.value();
  state.manifest = read_manifest(manifest);
  if (const Node rules = open("wgk.json")) {
    state.rules_json = rules.value();
    state.rules = read_rules(rules, state.manifest);
  } else {
    state.rules.onnx.latest = ports_in_order(state.manifest);
  }
}

Package::~Package() = default;

const std::string& Package::id() const {
  return state_->manifest.id;
}

const Manifest& Package::manifest() const {
  return state_->manifest;
}

const Rules& Package::rules() const {
  return state_->rules;
}

const lang::Value& Package::manifest_json() const {
  return state_->manifest_json;
}

const lang::Value& Package::rules_json() const {
  return state_->rules_json;
}

const SourcePtr& Package::source() const {
  return state_->source;
}

bool Package::is_builtin() const {
  return state_->origin == Origin::builtin;
}

const std::vector<std::string>& Package::warnings() const {
  return state_->warnings;
}

const Source& Package::source_of(const std::string& file) const {
  check_file_name(file);
  const bool replaced =
      state_->templates && !file.ends_with(".json") && state_->templates->has(file);
  return replaced ? *state_->templates : *state_->source;
}

bool Package::has(const std::string& file) const {
  return source_of(file).has(file);
}

std::optional<std::string> Package::read(const std::string& file) const {
  return source_of(file).read(file);
}

std::string Package::describe(const std::string& file) const {
  return source_of(file).describe(file);
}

lang::FileReader Package::template_reader() const {
  return [this](const std::string& file) {
    auto text = read(file);
    if (!text) fail("{}: no such template", describe(file));
    return std::move(*text);
  };
}

const lang::Template& Package::shader(const std::string& file) const {
  const std::scoped_lock lock(state_->mutex);
  return state_->shaders.try_emplace(file, file, template_reader()).first->second;
}

std::string Package::shader_text(const std::string& file) const {
  return lang::inline_includes(file, template_reader());
}

const std::string& Package::digest() const {
  const std::scoped_lock lock(state_->mutex);
  if (!state_->digest.empty()) return state_->digest;

  std::uint64_t hash = hash_text(lang::to_json(manifest_json()), 0xcbf29ce484222325);
  if (!rules_json().is_undefined()) hash = hash_text(lang::to_json(rules_json()), hash);
  for (const std::string& file : shader_files(manifest())) {
    try {
      hash = hash_text(shader_text(file), hash);
    } catch (const Error&) {
      // Only a call that needs this template fails.
      hash = hash_text("", hash);
    }
  }
  return state_->digest = fmt::format("{:016x}", hash);
}

}  // namespace wgk::package
