#include "millrace/app/pipelines/definition.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "millrace/app/safe_text.hpp"
#include "millrace/proto/errors.hpp"

namespace millrace::pipelines {
namespace {

constexpr std::size_t longest_definition = 64 << 10;
constexpr std::size_t most_steps = 100;
// A stream's name and a label together make an application's id.
constexpr std::size_t longest_name = 59;

bool fits_name(char letter) { return absl::ascii_isalnum(letter) || letter == '_' || letter == '-'; }
bool fits_dotted_name(char letter) { return fits_name(letter) || letter == '.'; }
bool is_quote(char letter) { return letter == '\'' || letter == '"'; }
bool ends_value(char letter) {
  return absl::ascii_isspace(letter) || letter == '|' || letter == '>' || letter == ';';
}

/// In a terminal's columns, which fmt knows for its padding.
std::size_t width_of(const std::string& text) {
  const std::size_t padded = text.size() + 1;
  return padded - (fmt::formatted_size("{:{}}", text, padded) - text.size());
}

class Parser {
 public:
  explicit Parser(Definition& definition) : definition_(definition), text_(definition.text) {}

  void parse() {
    if (text_.contains('\0')) definition_.refuse(text_.find('\0'), "a definition is text");
    if (sees(":")) {
      definition_.source = topic();
      if (!takes(">")) refuse("expected '>' after the topic");
      if (sees(":")) {
        definition_.steps.push_back({"bridge", "bridge", {}, at_});
        definition_.destination = topic();
        return finish();
      }
    }
    step();
    while (joint()) step();
    if (sees(">") && definition_.side_by_side) refuse(named_topics_need_pipes);
    if (takes(">")) definition_.destination = topic();
    finish();
  }

 private:
  static constexpr std::string_view named_topics_need_pipes =
      "'||' and named topics don't mix: bind the steps with deployment properties";

  [[noreturn]] void refuse(std::string_view problem) const { definition_.refuse(at_, problem); }

  /// 0 at the end.
  [[nodiscard]] char next() const { return at_ < text_.size() ? text_[at_] : '\0'; }

  std::string take_while(bool (*fits)(char)) {
    const std::size_t start = at_;
    while (next() != 0 && fits(next())) ++at_;
    return std::string{text_.substr(start, at_ - start)};
  }

  /// Steps over white space first.
  bool sees(std::string_view token) {
    while (absl::ascii_isspace(next())) ++at_;
    return text_.substr(at_).starts_with(token);
  }

  bool takes(std::string_view token) {
    if (!sees(token)) return false;
    at_ += token.size();
    return true;
  }

  void finish() {
    if (sees("") && next() == 0) return;
    if (definition_.destination) refuse("nothing may follow the topic that the stream writes");
    refuse(definition_.steps.back().options.empty()
               ? "expected '|', '>' or an option such as --name=value"
               : "expected '|', '>' or another option; a value with spaces or ';' needs quotes");
  }

  NamedTopic topic() {
    if (!takes(":")) refuse("expected a topic, such as :orders");
    const std::size_t start = at_;
    std::string name = take_while(fits_dotted_name);
    if (name.empty() || (next() != 0 && !ends_value(next())))
      refuse("a topic's name has letters, digits, '.', '_' and '-'");
    return {std::move(name), start};
  }

  bool joint() {
    if (!sees("|")) return false;
    const bool doubled = sees("||");
    if (definition_.steps.size() > 1 && doubled != definition_.side_by_side) refuse("'|' and '||' don't mix");
    if (doubled && definition_.source) refuse(named_topics_need_pipes);
    definition_.side_by_side = doubled;
    return takes(doubled ? "||" : "|");
  }

  std::string name() {
    if (sees("") && !absl::ascii_isalpha(next())) refuse("expected the name of an application");
    const std::size_t start = at_;
    std::string word = take_while(fits_name);
    if (word.size() > longest_name)
      definition_.refuse(start, fmt::format("a name has at most {} letters", longest_name));
    if (next() == '=' && word.contains("--"))
      definition_.refuse(start + word.find("--"), "an option needs a space before it");
    return word;
  }

  void step() {
    if (definition_.steps.size() == most_steps)
      refuse(fmt::format("a stream has at most {} steps", most_steps));
    Step step;
    step.label = step.app = name();
    const std::size_t start = at_ - step.label.size();
    if (next() == ':') {
      ++at_;
      step.app = name();
      if (next() == ':') definition_.refuse(at_ - step.app.size(), "a step has only one label");
    }
    step.at = at_ - step.app.size();
    if (definition_.find(step.label) != nullptr) {
      definition_.refuse(
          start, fmt::format("two steps are called '{0}': give one a label, as in 'second: {1}'", step.label,
                             step.app));
    }
    while (takes("--")) step.options.push_back(option());
    definition_.steps.push_back(std::move(step));
  }

  StepOption option() {
    const std::size_t start = at_ - 2;
    if (!absl::ascii_isalnum(next())) refuse("expected an option's name");
    std::string name = take_while(fits_dotted_name);
    if (next() != '=') refuse("expected '=' and a value, with no space between; a flag is --name=true");
    ++at_;
    return {std::move(name), value(), start};
  }

  /// Steps over a quoted part and returns what it holds. A doubled quote stands for one.
  std::string quoted() {
    const std::size_t start = at_;
    const char quote = text_[at_++];
    for (std::string content;; content += text_[at_++]) {
      if (next() == 0) definition_.refuse(start, "this quote is never closed");
      if (next() != quote) continue;
      ++at_;
      if (next() != quote) return content;
    }
  }

  /// Only quotes around the whole value are removed; others stay, and protect what they hold.
  std::string value() {
    const std::size_t start = at_;
    const auto ended = [&] { return next() == 0 || ends_value(next()); };
    if (ended()) refuse("expected a value; an empty one is ''");
    if (is_quote(next())) {
      std::string content = quoted();
      if (ended()) return content;
    }
    while (!ended()) {
      if (is_quote(next())) {
        quoted();
      } else {
        ++at_;
      }
    }
    return std::string{text_.substr(start, at_ - start)};
  }

  Definition& definition_;
  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace

void Definition::refuse(std::size_t at, std::string_view problem) const {
  const std::size_t start = at == 0 ? 0 : text.rfind('\n', at - 1) + 1;
  const std::string_view line = std::string_view{text}.substr(start, text.find_first_of("\r\n", at) - start);
  const std::size_t column = width_of(detail::inert(line.substr(0, at - start)));
  throw SetupError{fmt::format("{}\n{}\n{}^", problem, detail::inert(line), std::string(column, ' '))};
}

const Step* Definition::find(std::string_view label) const {
  const auto found = std::ranges::find(steps, label, &Step::label);
  return found == steps.end() ? nullptr : &*found;
}

std::size_t Definition::index_of(std::string_view label) const {
  if (const Step* step = find(label)) return static_cast<std::size_t>(step - steps.data());
  std::string all;
  for (const Step& step : steps) all += (all.empty() ? "" : ", ") + step.label;
  throw SetupError{fmt::format("the stream has no step '{}'; it has: {}", label, all)};
}

Definition parse_definition(std::string text) {
  if (text.size() > longest_definition) throw SetupError{"a definition has at most 64 KiB"};
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  Definition definition{std::move(text)};
  Parser{definition}.parse();
  return definition;
}

void check_name(std::string_view what, std::string_view name) {
  if (!name.empty() && name.size() <= longest_name && absl::ascii_isalpha(name[0]) &&
      std::ranges::all_of(name, fits_name))
    return;
  throw SetupError{
      fmt::format("'{}' can't name {}: begin with a letter, and use up to {} letters, digits, '_' and '-'",
                  name, what, longest_name)};
}

}  // namespace millrace::pipelines
