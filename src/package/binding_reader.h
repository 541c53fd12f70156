#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "package/manifest.h"
#include "package/node.h"

namespace wgk::package {

/// Turns the items of a pass's `bindings` into what they bind.
class BindingReader {
 public:
  /// `table` is the manifest's `bindings`. `contract` must outlive this reader.
  BindingReader(const Node& table, const Manifest& contract);

  [[nodiscard]] Binding read(const Node& item, const std::vector<Intermediate>& scratch) const;

 private:
  struct Unresolved {
    std::shared_ptr<const BindingEntry> entry;
    std::string arg;
    std::string scratch;
    std::string buffer;
    bool only_port = false;  ///< A bare name means a port before an intermediate.
  };

  [[nodiscard]] static Unresolved read_entry(const Node& node, const std::string& handle);
  [[nodiscard]] Unresolved look_up(const Node& handle) const;

  const Manifest& contract_;
  std::map<std::string, Unresolved, std::less<>> table_;
};

}  // namespace wgk::package
