#include "command_line.h"

#include <type_traits>

#include <CLI/CLI.hpp>

#include "core/fail.h"
#include "core/suggest.h"
#include "terminal.h"

namespace wgk::cli {
namespace {

/// Prints the examples as they are written; CLI11 would flow them into one paragraph.
class HelpFormatter : public CLI::Formatter {
 public:
  explicit HelpFormatter(std::vector<std::string> examples) : examples_(std::move(examples)) {
    label("SUBCOMMAND", "COMMAND");
  }

  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    std::string help = CLI::Formatter::make_help(app, std::move(name), mode);
    help.erase(help.find_last_not_of('\n') + 1);
    help += "\n\nEXAMPLES:";
    for (const std::string& example : examples_) help += "\n  " + example;
    return help;
  }

 private:
  std::vector<std::string> examples_;
};

/// The commands of the whole program, or the options of one command.
std::vector<std::string> known_words(const CLI::App& app) {
  std::vector<std::string> words;
  for (const CLI::App* command : app.get_subcommands({})) words.push_back(command->get_name());
  for (const CLI::Option* option : app.get_options()) words.push_back(option->get_name());
  return words;
}

}  // namespace

Command::Command(CLI::App& app) : app_(app) {
  flag("--json", json_, "Print the result as JSON");
}

void Command::argument(const std::string& name, std::string& value, const std::string& help) {
  app_.add_option(name, value, help)->type_name("")->required();
}

void Command::argument(const std::string& name, std::vector<std::string>& values,
                       const std::string& help) {
  app_.add_option(name, values, help)->type_name("");
}

void Command::flag(const std::string& name, bool& value, const std::string& help) {
  app_.add_flag(name, value, help);
}

template <typename T>
void Command::option(const std::string& name, const std::string& placeholder, T& value,
                     const std::string& help) {
  CLI::Option* option = app_.add_option(name, value, help)->type_name(placeholder);
  if constexpr (std::is_same_v<T, std::vector<std::string>>) {
    // One value each time, so that an argument may follow. The help would show "...".
    option->allow_extra_args(false)->option_text(placeholder);
  } else if (value != T{}) {
    option->capture_default_str();
  }
}

template void Command::option(const std::string&, const std::string&, std::string&,
                              const std::string&);
template void Command::option(const std::string&, const std::string&, int&, const std::string&);
template void Command::option(const std::string&, const std::string&, double&, const std::string&);
template void Command::option(const std::string&, const std::string&, std::vector<std::string>&,
                              const std::string&);

CommandLine::CommandLine(const std::string& summary, const std::string& version,
                         const std::vector<std::string>& examples)
    : app_(std::make_unique<CLI::App>(summary, "wgk")) {
  app_->formatter(std::make_shared<HelpFormatter>(examples));
  app_->set_version_flag("--version", "wgk " + version);
  app_->require_subcommand(1);
}

CommandLine::~CommandLine() = default;

Command& CommandLine::add(const std::string& name, const std::string& summary,
                          const std::vector<std::string>& examples) {
  CLI::App* app = app_->add_subcommand(name, summary)->group("COMMANDS");
  app->formatter(std::make_shared<HelpFormatter>(examples));
  return commands_.emplace_back(*app);
}

Exit CommandLine::run(int argc, const char* const* argv) {
  try {
    app_->parse(argc, argv);
  } catch (const CLI::CallForVersion& version) {
    print(version.what());
    return Exit::fine;
  } catch (const CLI::CallForHelp&) {
    print(app_->help());
    return Exit::fine;
  } catch (const CLI::ParseError& error) {
    fail_usage(error.what());
  }
  return std::ranges::find_if(commands_,
                              [](const Command& command) { return command.app_.parsed(); })
      ->action_();
}

void CommandLine::fail_usage(const std::string& cause) const {
  const bool has_command = !app_->get_subcommands().empty();
  const CLI::App& app = has_command ? *app_->get_subcommands().front() : *app_;
  const std::string help =
      fmt::format("see `wgk {}--help`", has_command ? app.get_name() + " " : "");

  const std::vector<std::string> strays = app_->remaining(true);
  if (strays.empty()) fail("{}\n  {}", has_command ? cause : "no command was given", help);
  const std::string& stray = strays.front();
  if (has_command && !stray.starts_with('-')) fail("unexpected argument \"{}\"\n  {}", stray, help);
  fail("unknown {} \"{}\"{}\n  {}", stray.starts_with('-') ? "option" : "command", stray,
       did_you_mean(stray.substr(0, stray.find('=')), known_words(app)), help);
}

}  // namespace wgk::cli
