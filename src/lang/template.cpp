#include "lang/template.h"

#include <algorithm>
#include <utility>

#include "core/fail.h"
#include "lang/renderer.h"
#include "lang/source.h"

namespace wgk::lang {
namespace {

bool is_predefined(const NameUse& use) {
  return use.name == "loop" || use.name == "caller" ||
         std::ranges::count(TemplateFunctions::names, use.name) > 0;
}

}  // namespace

struct Template::Parsed {
  Parsed(const std::string& path, const FileReader& read) : source(path, read) {
    const char* position = source.text().data();
    try {
      syntax = parse_template(source.text(), position);
    } catch (const Error& error) {
      fail_at(position, error);
    }
    names = free_names(syntax);
    std::erase_if(names, is_predefined);
  }

  [[noreturn]] void fail_at(const char* position, const Error& error) const {
    fail(error.kind(), "{}: {}", source.place_at(position), error.what());
  }

  Source source;
  Syntax syntax;
  std::vector<NameUse> names;
};

Template::Template(const std::string& path, const FileReader& read)
    : parsed_(std::make_shared<const Parsed>(path, read)) {}

Rendered Template::render(const Scope& scope) const {
  Renderer renderer(parsed_->syntax, scope);
  try {
    Output output = renderer.render();
    Rendered rendered{.text = output.take_text(), .origins = {}};
    const std::vector<const char*> origins = output.take_origins();
    rendered.origins.reserve(origins.size());
    for (const char* origin : origins) {
      const SourceLine& line = rendered.origins.emplace_back(parsed_->source.line_at(origin));
      renderer.evaluator().budget().spend_on_making(
          static_cast<double>(sizeof(line) + line.file.size()));
    }
    return rendered;
  } catch (const Error& error) {
    parsed_->fail_at(renderer.evaluator().position(), error);
  }
}

std::string Template::place_of(const NameUse& use) const {
  return parsed_->source.place_at(use.position);
}

const std::vector<NameUse>& Template::names() const {
  return parsed_->names;
}

}  // namespace wgk::lang
