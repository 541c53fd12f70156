#pragma once

#include <string>
#include <vector>

#include "call_flags.h"
#include "lang/value.h"
#include "wgk/host_tensor.h"

// The outputs of `run` and `run-model`.
namespace wgk::cli {

struct RunResult {
  std::string name;
  HostTensor tensor;
  std::string file;  ///< Empty if it is not saved.
};

/// Throws the Error that save_results would, so that a run can fail before it starts.
void require_writable_outputs(const std::vector<OutputFile>& files);

[[nodiscard]] std::vector<RunResult> read_results(const Outputs& outputs,
                                                  const std::vector<OutputFile>& files);

/// Writes all of the files or none.
void save_results(const std::vector<RunResult>& results);

[[nodiscard]] lang::Value results_as_json(const std::vector<RunResult>& results);
[[nodiscard]] std::string results_as_table(const std::vector<RunResult>& results);

}  // namespace wgk::cli
