#include <exception>
#include <new>

#include <fmt/format.h>

#include "command_line.h"
#include "terminal.h"
#include "wgk/model.h"

namespace wgk::cli {

// Each is defined in its own <name>_command.cpp.
void add_devices_command(CommandLine& line);
void add_list_command(CommandLine& line);
void add_run_command(CommandLine& line);
void add_run_model_command(CommandLine& line);
void add_explain_command(CommandLine& line);
void add_test_command(CommandLine& line);
void add_bench_command(CommandLine& line);
void add_tune_command(CommandLine& line);
void add_pull_command(CommandLine& line);
void add_check_command(CommandLine& line);
void add_new_command(CommandLine& line);
void add_pack_command(CommandLine& line);

namespace {

Exit run(int argc, const char* const* argv) {
  CommandLine line("Runs ONNX models, and runs, tests and measures WebGPU kernel packages.",
                   WGK_VERSION,
                   {"wgk run LogSoftmax --input x=random:1024x2048", "wgk run --help"});
  add_devices_command(line);
  add_list_command(line);
  add_run_command(line);
  add_run_model_command(line);
  add_explain_command(line);
  add_test_command(line);
  add_bench_command(line);
  add_tune_command(line);
  add_pull_command(line);
  add_new_command(line);
  add_check_command(line);
  add_pack_command(line);
  return line.run(argc, argv);
}

}  // namespace
}  // namespace wgk::cli

int main(int argc, char** argv) {
  using wgk::cli::note;
  try {
    return static_cast<int>(wgk::cli::run(argc, argv));
  } catch (const wgk::Cancelled& cancelled) {
    note(cancelled.what());
    return static_cast<int>(wgk::cli::Exit::interrupted);
  } catch (const std::bad_alloc&) {
    note("error: out of host memory");
  } catch (const std::exception& error) {
    note(fmt::format("error: {}", error.what()));
  }
  return static_cast<int>(wgk::cli::Exit::bad_input);
}
