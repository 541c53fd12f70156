#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "lang/limits.h"
#include "lang/scope.h"
#include "lang/syntax.h"

namespace wgk::lang {

/// The variables of one evaluation, by slot. A slot holds the innermost value of its name, and a
/// frame keeps the values that it hides, so reading takes the same time however deep the frames.
class Variables {
 public:
  /// Names one frame, and no later one at the same depth.
  struct FrameId {
    std::size_t depth = 0;
    std::size_t serial = 0;
  };

  /// Starts with what `scope` has for each name in `syntax`.
  Variables(const Syntax& syntax, const Scope& scope, Budget& budget);

  [[nodiscard]] const Value& get(std::uint32_t slot) const { return bindings_[slot].value; }
  /// Sets it in the innermost frame.
  void set(std::uint32_t slot, Value value);

  FrameId open_frame();
  void close_frame();

  /// Runs `action` with the variables as they were before `frame` was opened.
  /// Throws Error if it has been closed.
  Value outside(FrameId frame, const std::function<Value()>& action);

  /// Every name that has a value.
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  struct Binding {
    Value value{};
    std::size_t frame_serial = 0;
  };

  struct Hidden {
    std::uint32_t slot = 0;
    Binding binding;
  };

  struct Frame {
    std::size_t serial = 0;
    std::vector<Hidden> hidden{};
  };

  /// Undoes a frame's settings, or does them again.
  void toggle(Frame& frame);

  const Syntax& syntax_;
  const Scope& scope_;
  Budget& budget_;
  std::vector<Binding> bindings_;
  std::vector<Frame> frames_;
  std::size_t last_serial_ = 0;
};

}  // namespace wgk::lang
