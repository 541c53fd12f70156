#include "process.h"

#include <atomic>

#include <nanobind/nanobind.h>

#include "core/fail.h"

namespace wgk::python {
namespace {

using namespace std::chrono_literals;

std::atomic<bool> driver_is_entered = false;
std::atomic<bool> driver_is_lost = false;

}  // namespace

void enter_driver() {
  if (driver_is_lost) {
    fail(Error::Kind::device,
         "this process was forked after wgk had started the GPU driver, which does not survive a "
         "fork\n  start workers with multiprocessing's \"spawn\" method");
  }
  driver_is_entered.store(true, std::memory_order_relaxed);
}

void note_fork() {
  driver_is_lost = driver_is_entered.load();
}

bool has_lost_driver() {
  return driver_is_lost;
}

void SignalCheck::operator()() {
  // Taking the GIL from a busy thread costs 5 ms.
  if (std::chrono::steady_clock::now() - last_ < 50ms) return;
  const nanobind::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
  last_ = std::chrono::steady_clock::now();
}

}  // namespace wgk::python
