#pragma once

#include <string>
#include <string_view>

#include "author/folder.h"

namespace wgk::author {

/// A small working package for an author to edit: it multiplies a tensor by a number.
struct Starter {
  std::string id;
  Files files;
};

/// `name` is "domain.Name", or "Name" for the domain "custom".
/// Throws Error unless it could also name a Hub repository.
[[nodiscard]] Starter make_starter(std::string_view name);

}  // namespace wgk::author
