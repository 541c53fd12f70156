// Apart from the records, whose files a browser lacks.
#include "tuning/records.h"

namespace wgk::tuning {

plan::Request with_choice(plan::Request request, const Choice& choice) {
  request.options.variant = choice.variant_id;
  for (const auto& [name, value] : choice.tunables) {
    request.options.tunables.insert_or_assign(name, value);
  }
  return request;
}

}  // namespace wgk::tuning
