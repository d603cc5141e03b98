// The shells' scripts are a few lines each: they ask `millrace complete`, which walks the command tree.
#include <absl/strings/str_split.h>

#include <algorithm>

#include "millrace/app/command/commands.hpp"
#include "millrace/app/command/connection.hpp"
#include "millrace/app/command/output.hpp"

namespace millrace::command {
namespace {

constexpr std::string_view bash_script = R"script(_millrace() {
  local answer words
  # COMP_WORDS would split HOST:PORT.
  read -ra words <<< "${COMP_LINE:0:COMP_POINT}"
  [[ ${COMP_LINE:COMP_POINT-1:1} == ' ' ]] && words+=('')
  answer=$("$1" complete "${words[@]:1}" 2> /dev/null)
  COMPREPLY=()
  case $answer in
    :files) compopt -o default ;;
    :folders) compopt -o dirnames ;;
    ?*) mapfile -t COMPREPLY < <(cut -f 1 <<< "$answer") ;;
  esac
}
complete -F _millrace millrace
)script";

constexpr std::string_view zsh_script = R"script(#compdef millrace
_millrace() {
  local -a answer
  answer=(${(f)"$($words[1] complete "${(@Q)words[2,CURRENT]}" 2> /dev/null)"})
  case $answer[1] in
    :files) _files ;;
    :folders) _files -/ ;;
    *) answer=(${answer//$'\t'/:}) && _describe millrace answer ;;
  esac
}
if [[ $funcstack[1] == _millrace ]]; then _millrace; else compdef _millrace millrace; fi
)script";

constexpr std::string_view fish_script = R"script(function __millrace
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l answer ($words[1] complete $words[2..] "$current" 2> /dev/null)
    switch "$answer[1]"
        case :files
            __fish_complete_path "$current"
        case :folders
            __fish_complete_directories "$current"
        case '*'
            string join \n -- $answer
    end
end
complete -c millrace -f -a '(__millrace)'
)script";

Words names_of(const Option& option) { return absl::StrSplit(option.names, ','); }

const Option* find_option(const Command& command, const std::string& name) {
  for (const Option& option : command.options()) {
    if (!option.is_argument() && std::ranges::count(names_of(option), name) > 0) return &option;
  }
  return nullptr;
}

const Option* find_argument(const Command& command, std::size_t index) {
  for (const Option& option : command.options()) {
    if (option.is_argument() && (option.repeats || index-- == 0)) return &option;
  }
  return nullptr;
}

class Completer {
 public:
  /// The last word is the one being typed.
  Completer(const Command& root, Words words) : command_(&root), typed_(words.empty() ? "" : words.back()) {
    for (std::size_t at = 0; at + 1 < words.size(); ++at) pass(words[at]);
  }

  void answer() const {
    if (awaited_ != nullptr) return offer_values(*awaited_);
    for (const Command& subcommand : command_->subcommands()) {
      if (!subcommand.summary().empty()) offer(subcommand.name(), subcommand.summary());
    }
    if (typed_.starts_with('-')) return offer_options();
    if (const Option* argument = find_argument(*command_, arguments_)) offer_values(*argument);
  }

 private:
  void pass(const std::string& word) {
    if (const Option* option = std::exchange(awaited_, nullptr)) {
      if (option->is_setting) settings_.emplace_back(option, word);
    } else if (const Command* subcommand = command_->find(word)) {
      command_ = subcommand;
    } else if (!word.starts_with('-')) {
      ++arguments_;
    } else if (const Option* named = find_option(*command_, word.substr(0, word.find('=')));
               named != nullptr && !named->kind.empty()) {
      awaited_ = named;
      if (word.contains('=')) pass(word.substr(word.find('=') + 1));
    }
  }

  void offer(const std::string& word, const std::string& help = {}) const {
    if (word.starts_with(typed_)) print(inert(word) + (help.empty() ? "" : '\t' + help) + '\n');
  }

  void offer_options() const {
    offer("--help", "Print the help");
    for (const Option& option : command_->options()) {
      if (!option.is_argument()) offer(names_of(option).back(), option.help);
    }
  }

  void offer_values(const Option& option) const {
    if (option.kind == "FILE") return print(":files\n");
    if (option.kind == "DIR") return print(":folders\n");
    if (option.kind == "TOPIC") return offer_topics();
    const bool lists_choices = option.kind.contains('|');
    for (const std::string& choice : lists_choices ? absl::StrSplit(option.kind, '|') : option.choices)
      offer(choice);
    for (const std::string& example : option.examples) offer(example);
  }

  /// In the log that the settings on the line choose.
  void offer_topics() const {
    Command lister{"topics", ""};
    Connection& connection = add_connection(lister);
    for (const auto& [option, value] : settings_) {
      if (const Option* same = find_option(lister, names_of(*option).back())) same->take(value);
    }
    lister.run([&] {
      for (const std::string& topic : connection.log().topic_names()) offer(topic);
    });
    std::ignore = lister.execute(lister.name(), {});
  }

  const Command* command_;
  std::string typed_;
  /// The option whose value comes next.
  const Option* awaited_ = nullptr;
  std::size_t arguments_ = 0;
  std::vector<std::pair<const Option*, std::string>> settings_;
};

}  // namespace

void add_completion_commands(Command& root) {
  Command& command =
      root.subcommand("completion", "Print the script that makes a shell complete this command");
  auto& shell = command.keep<std::string>();
  command.argument("SHELL", shell, "The shell").choices = {"bash", "zsh", "fish"};
  command.set_footer(R"(The Debian package installs all three. Otherwise:
  bash, zsh:  source <(millrace completion bash)
  fish:       millrace completion fish | source)");
  command.run([&] { print(shell == "bash" ? bash_script : shell == "zsh" ? zsh_script : fish_script); });

  root.subcommand("complete", "").delegate([&root](int argc, const char* const* argv) {
    Completer{root, {argv + 1, argv + argc}}.answer();
    return 0;
  });
}

}  // namespace millrace::command
