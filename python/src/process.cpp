#include "process.h"

#include <atomic>
#include <thread>

#include <nanobind/nanobind.h>

#include "core/fail.h"
#include "runtime/session.h"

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

void wait_for(const Device& device) {
  gpu::Context& context = runtime::Session::of(device)->context();
  // Waking from a sleep takes longer than a small call does. A software adapter needs the core.
  const auto spin = context.profile().is_fallback_adapter ? 0ms : 30ms;
  const auto spin_until = std::chrono::steady_clock::now() + spin;
  for (SignalCheck check_signals; !context.is_idle(); check_signals()) {
    if (std::chrono::steady_clock::now() >= spin_until) std::this_thread::sleep_for(100us);
  }
}

}  // namespace wgk::python
