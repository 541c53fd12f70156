#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <vector>

namespace wgk::check {

struct Finding {
  enum class Kind {
    malformed,  ///< A file is wrong, whatever the request.
    failure,    ///< A case does not plan, or exceeds a limit, on some device.
    warning,    ///< Probably a mistake, though the package may work.
  };

  Kind kind = Kind::warning;
  std::string message;
};

/// One fault shows in many cases on many devices, so this keeps only the first finding of a topic.
class Findings {
 public:
  void add(Finding::Kind kind, const std::string& message) { add(kind, message, message); }
  void add(Finding::Kind kind, const std::string& topic, const std::string& message) {
    if (topics_.insert(topic).second) all_.push_back({kind, message});
  }

  [[nodiscard]] const std::vector<Finding>& all() const { return all_; }
  [[nodiscard]] bool has(Finding::Kind kind) const {
    return std::ranges::count(all_, kind, &Finding::kind) > 0;
  }

 private:
  std::set<std::string> topics_;
  std::vector<Finding> all_;
};

}  // namespace wgk::check
