#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string>
#include <vector>

// CLI11 is slow to compile, so only command_line.cpp includes it.
namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace wgk::cli {

/// A command never returns `bad_input` or `interrupted`: it throws Error or Cancelled.
enum class Exit { fine = 0, case_failed = 1, bad_input = 2, interrupted = 130 };

/// One subcommand. Each option is bound to a variable, whose initial value is its default.
class Command {
 public:
  explicit Command(CLI::App& app);

  /// Makes a struct for this command's variables, which lives as long as the command.
  template <typename Options>
  [[nodiscard]] Options& make_options() {
    const auto options = std::make_shared<Options>();
    options_ = options;
    return *options;
  }

  /// Exactly one word, or any number of them.
  void argument(const std::string& name, std::string& value, const std::string& help);
  void argument(const std::string& name, std::vector<std::string>& values, const std::string& help);

  void flag(const std::string& name, bool& value, const std::string& help);

  /// `T` is std::string, int, double, or std::vector<std::string> for an option that may repeat.
  /// `placeholder` stands for the value in the help: "DIR", "PORT=FILE".
  template <typename T>
  void option(const std::string& name, const std::string& placeholder, T& value,
              const std::string& help);

  /// Says what the command does once its variables are set.
  void on_run(std::function<Exit()> action) { action_ = std::move(action); }

  /// Whether --json was given. Every command takes it.
  [[nodiscard]] bool json() const { return json_; }

 private:
  friend class CommandLine;

  CLI::App& app_;
  std::shared_ptr<void> options_;
  std::function<Exit()> action_;
  bool json_ = false;
};

class CommandLine {
 public:
  CommandLine(const std::string& summary, const std::string& version,
              const std::vector<std::string>& examples);
  ~CommandLine();

  [[nodiscard]] Command& add(const std::string& name, const std::string& summary,
                             const std::vector<std::string>& examples);

  /// Runs the command that the arguments name. Throws Error for a usage error.
  [[nodiscard]] Exit run(int argc, const char* const* argv);

 private:
  [[noreturn]] void fail_usage(const std::string& cause) const;

  std::unique_ptr<CLI::App> app_;
  std::list<Command> commands_;
};

}  // namespace wgk::cli
