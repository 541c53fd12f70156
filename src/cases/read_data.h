#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "cases/data.h"
#include "package/node.h"

namespace wgk::cases {

using package::Node;

/// The members of an object that may be left out, but for a `$comment`.
[[nodiscard]] std::vector<Node> members_of(const Node& node);

/// Thrown for what a later format may give a meaning to. It stops its case and no other.
struct Unknown : std::runtime_error {
  Unknown(const std::string& message, const std::string& suggestion)
      : std::runtime_error(message + suggestion), is_misspelt(!suggestion.empty()) {}

  bool is_misspelt;
};

/// Throws Unknown unless `name`, a `what` found at `node`, is among `known`.
void require_known(const Node& node, const char* what, const std::string& name,
                   const std::vector<std::string>& known);
void require_known_keys(const Node& node, const std::vector<std::string>& known);

/// A file's `fixtureArrays`, each converted once for a dtype however many cases use it.
struct Fixtures {
  Node arrays;
  std::map<std::pair<std::string, DType>, HostTensor> converted{};
};

/// What is needed to read a tensor's data.
struct DataContext {
  DType dtype;
  std::int64_t element_count;
  std::uint64_t default_seed;
  Fixtures& fixtures;
};

/// The recipe that a tensor's `data` or `dist` keys give, if they give one.
[[nodiscard]] std::optional<Data> read_data(const Node& tensor, const DataContext& context);

/// For an input that has none: normal floats, or zeros.
[[nodiscard]] Data default_data(DType dtype, std::uint64_t seed);

}  // namespace wgk::cases
