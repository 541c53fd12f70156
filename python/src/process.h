#pragma once

#include <chrono>
#include <memory>
#include <utility>

// What living in a Python process asks for: forks, signals and the GIL.
namespace wgk::python {

/// Call before anything touches a driver. Throws Error in a process that was forked after that:
/// the driver's threads and locks stayed in the parent.
void enter_driver();
/// Call in a forked child.
void note_fork();
[[nodiscard]] bool has_lost_driver();

/// An object that a forked child can neither use nor destroy, since either could hang.
template <typename T>
class Guarded {
 public:
  explicit Guarded(T value)
      : value_(new T(std::move(value)), [](const T* held) {
          if (!has_lost_driver()) delete held;
        }) {}

  [[nodiscard]] const T& get() const {
    enter_driver();
    return *value_;
  }
  /// For what needs no driver, such as a shape.
  [[nodiscard]] const T& facts() const { return *value_; }

 private:
  std::shared_ptr<const T> value_;
};

/// Lets Python handle its signals now and then, during work that has released the GIL.
class SignalCheck {
 public:
  /// Throws what a handler raises, such as KeyboardInterrupt.
  void operator()();

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace wgk::python
