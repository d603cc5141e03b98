// The command's only use of CLI11, which is slow to compile.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "millrace/app/command/command.hpp"
#include "millrace/app/config/options.hpp"
#include "millrace/app/config/suggestion.hpp"
#include "millrace/proto/errors.hpp"

namespace millrace::command {
namespace {

constexpr std::size_t help_column = 44;

CLI::Option* declare(CLI::App& app, const Option& option) {
  if (option.kind.empty())
    return app.add_flag_callback(option.names, [&option] { option.take({}); }, option.help);
  const auto take = [&option](const Words& words) {
    try {
      for (const std::string& word : words) option.take(word);
    } catch (const Error& error) {
      if (option.is_setting) throw;
      throw SetupError{option.names.substr(option.names.rfind(',') + 1) + ": " + error.what()};
    }
    return true;
  };
  // Untyped, since CLI11 would split a value such as "[a,b]" that is bound for a vector.
  CLI::Option* declared = app.add_option(option.names, take, option.help)->required(option.required);
  declared->type_name(option.is_argument() || !option.choices.empty() ? "" : option.kind);
  if (option.repeats && option.is_argument()) declared->expected(1, -1)->allow_extra_args();
  if (option.repeats) declared->take_all();
  if (!option.choices.empty()) declared->check(CLI::IsMember{option.choices});
  return declared;
}

std::string not_a_subcommand(const Command& command, const std::string& word) {
  if (word.starts_with('-')) return "name a command before its options";
  Words names;
  for (const Command& subcommand : command.subcommands()) names.push_back(subcommand.name());
  const std::string near = detail::nearest_name(word, names);
  return "there is no command '" + word + "'" + (near.empty() ? "" : " (did you mean '" + near + "'?)");
}

int hand_over(const Command::Delegate& delegate, const std::string& path, const Words& words) {
  std::vector<const char*> argv{path.c_str()};
  for (const std::string& word : words) argv.push_back(word.c_str());
  argv.push_back(nullptr);
  return delegate(static_cast<int>(argv.size() - 1), argv.data());
}

}  // namespace

int Command::execute(const std::string& path, Words words) const {
  if (const Command* named = words.empty() ? nullptr : find(words.front()))
    return named->execute(path + " " + named->name_, {words.begin() + 1, words.end()});
  if (delegate_) return hand_over(delegate_, path, words);

  CLI::App app{summary_, path};
  app.get_formatter()->column_width(help_column);
  app.footer(footer_);
  app.allow_extras();
  for (const Command& subcommand : subcommands_) {
    if (!subcommand.summary_.empty()) app.add_subcommand(subcommand.name_, subcommand.summary_);
  }
  for (const Option& option : options_)
    declare(app, option)->group(option.is_setting ? "Settings" : "Options");
  const std::string advice = "; see `" + path + " --help`";

  if (!action_) {
    if (words.empty()) {
      std::cerr << app.help();
      return 2;
    }
    const std::string& word = words.front();
    if (word != "--help" && word != "-h") throw SetupError{not_a_subcommand(*this, word) + advice};
    words.resize(1);
  }
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    std::cout << app.help();
    return 0;
  } catch (const CLI::ParseError& error) {
    throw SetupError{error.what() + advice};
  }
  detail::refuse_leftovers(app);
  for (const auto& step : preparations_) step();
  return action_();
}

}  // namespace millrace::command
