#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "command_line.h"
#include "core/tensor_file.h"
#include "package/manifest.h"
#include "package/package.h"
#include "plan/request.h"
#include "shared_options.h"

namespace wgk::cli {

/// Reads the NAME=VALUE words of --tunable, where a value is JSON, a bare word or a list of them.
[[nodiscard]] Attributes parse_tunables(const std::vector<std::string>& words);

/// An input whose elements have not been read or generated yet.
struct InputSource {
  std::string port;
  std::string origin;  ///< As typed: a file or `random:...`.
  TensorType type;
  std::optional<std::uint64_t> seed;  ///< Set if it is random.

  [[nodiscard]] HostTensor load() const;
};

struct OutputFile {
  std::string port;
  std::string path;
};

/// Reads the NAME=SOURCE words of --input. Random data takes its port's dtype unless it names one.
[[nodiscard]] std::vector<InputSource> find_inputs(const std::vector<std::string>& words,
                                                   const std::vector<package::Port>& ports);

/// Reads the NAME=FILE words of --output.
[[nodiscard]] std::vector<OutputFile> parse_output_files(const std::vector<std::string>& words);

/// One call of an operator.
struct Call {
  package::PackagePtr package;
  plan::Request request;
  std::vector<InputSource> inputs;
  std::vector<OutputFile> files;
};

/// The words that describe a call, which `run` and `explain` share.
struct CallFlags {
  std::string op;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> attrs;
  std::vector<std::string> args;
  std::vector<std::string> shapes;
  std::vector<std::string> tunables;
  std::string variant;
  PackageFlags package;

  void declare(Command& command);

  /// Of the input files, it reads only the headers and the few values that planning needs.
  [[nodiscard]] Call read() const;
};

}  // namespace wgk::cli
