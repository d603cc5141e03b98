#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

// The tree of the millrace command. It is plain data, from which parsing, help and completion all follow.
namespace millrace::command {

using Words = std::vector<std::string>;

// Each reads a word of the command line, or throws SetupError.
std::int64_t parse_integer(const std::string& word, std::int64_t least, std::int64_t most);
inline void parse_word(const std::string& word, std::string& value) { value = word; }
void parse_word(const std::string& word, double& value);
/// Such as 250ms, 30s or 1h30m.
void parse_word(const std::string& word, std::chrono::milliseconds& value);

/// Never negative.
template <std::integral Number>
void parse_word(const std::string& word, Number& value) {
  constexpr auto most = std::numeric_limits<std::make_signed_t<Number>>::max();
  value = static_cast<Number>(parse_integer(word, 0, most));
}

template <class T>
void parse_word(const std::string& word, std::optional<T>& value) {
  parse_word(word, value.emplace());
}

template <class T>
void parse_word(const std::string& word, std::vector<T>& values) {
  parse_word(word, values.emplace_back());
}

struct Option {
  /// Such as "-n,--count", or "TOPIC" for an argument.
  std::string names;
  /// What help calls its value; empty for a flag. The shell completes FILE, DIR and TOPIC.
  std::string kind;
  std::string help;
  /// Called for each value, in the order given. A flag gets an empty one.
  std::function<void(const std::string&)> take;
  bool repeats = false;
  bool required = false;
  /// If there are any, no other value is accepted.
  Words choices{};
  /// Values that the shell offers, among others that are accepted.
  Words examples{};
  /// From the table of settings. Help lists these apart.
  bool is_setting = false;

  [[nodiscard]] bool is_argument() const { return !names.starts_with('-'); }
};

/// A command has either subcommands or an action. What its options write to must outlive it: see `keep`.
class Command {
 public:
  using Delegate = std::function<int(int argc, const char* const* argv)>;

  Command(std::string name, std::string summary) : name_(std::move(name)), summary_(std::move(summary)) {}

  /// Makes the subcommand, unless it exists. Without a summary it is hidden.
  Command& subcommand(const std::string& name, const std::string& summary);

  /// A new object that lives as long as the command.
  template <class T>
  T& keep() {
    return *static_cast<T*>(kept_.emplace_back(std::make_shared<T>()).get());
  }

  Option& add(Option option) { return options_.emplace_back(std::move(option)); }
  Option& flag(std::string names, bool& value, std::string help);

  /// `value` is anything that `parse_word` reads. A vector makes an option that may repeat.
  template <class T>
  Option& option(std::string names, T& value, std::string kind, std::string help) {
    return add({std::move(names), std::move(kind), std::move(help),
                [&value](const std::string& word) { parse_word(word, value); }, is_list<T>});
  }

  /// Required, unless `value` is a std::optional.
  template <class T>
  Option& argument(const std::string& kind, T& value, std::string help) {
    Option& added = option(kind, value, kind, std::move(help));
    added.required = !requires { value.has_value(); };
    return added;
  }

  /// Adds --json. The result is set before the action runs.
  const bool& json_flag();

  /// Printed at the end of its help: a place for examples.
  void set_footer(std::string footer) { footer_ = std::move(footer); }

  /// Runs after the options are read and before the action.
  void prepare(std::function<void()> step) { preparations_.push_back(std::move(step)); }

  /// The action returns nothing, or an exit code. What it throws is printed, and ends the program with 2 for
  /// SetupError, 3 for HaltedError and 1 for the rest.
  template <std::invocable Action>
  void run(Action action) {
    if constexpr (std::is_void_v<std::invoke_result_t<Action>>) {
      action_ = [action = std::move(action)] { return action(), 0; };
    } else {
      action_ = std::move(action);
    }
  }

  /// Hands over the rest of the command line unread, --help included. argv[0] is the command's full name.
  void delegate(Delegate to) { delegate_ = std::move(to); }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& summary() const { return summary_; }
  [[nodiscard]] const std::list<Option>& options() const { return options_; }
  [[nodiscard]] const std::list<Command>& subcommands() const { return subcommands_; }
  /// Null if there is none.
  [[nodiscard]] const Command* find(const std::string& name) const;

  /// Runs the command that the words name, and returns the exit code. `path` is this command's full name.
  [[nodiscard]] int execute(const std::string& path, Words words) const;

 private:
  template <class T>
  static constexpr bool is_list = requires(T list) { list.emplace_back(); };

  std::string name_;
  std::string summary_;
  std::string footer_;
  std::vector<std::shared_ptr<void>> kept_;
  std::list<Option> options_;
  std::list<Command> subcommands_;
  std::vector<std::function<void()>> preparations_;
  std::function<int()> action_;
  Delegate delegate_;
};

}  // namespace millrace::command
