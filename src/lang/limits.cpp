#include "lang/limits.h"

#include "core/fail.h"
#include "core/shape.h"

namespace wgk::lang {

void check_value_size(double bytes) {
  if (bytes > max_value_bytes) {
    fail("the result is larger than the limit of {}", format_bytes(max_value_bytes));
  }
}

void Nesting::fail_on_depth(int limit) {
  fail("this nests deeper than the limit of {}", limit);
}

void Budget::spend_on_making(double bytes) {
  check_value_size(bytes);
  made_bytes_ += bytes;
  if (made_bytes_ > max_made_bytes) {
    fail("evaluation makes more values and text than the limit of {}",
         format_bytes(max_made_bytes));
  }
}

void Budget::fail_on_steps() {
  fail("evaluation takes more than the limit of {} steps", max_steps);
}

}  // namespace wgk::lang
