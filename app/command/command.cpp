#include "millrace/app/command/command.hpp"

#include <absl/strings/numbers.h>
#include <absl/time/time.h>
#include <fmt/core.h>

#include <cmath>

#include "millrace/proto/errors.hpp"

namespace millrace::command {

std::int64_t parse_integer(const std::string& word, std::int64_t least, std::int64_t most) {
  std::int64_t number = 0;
  if (!absl::SimpleAtoi(word, &number) || number < least || number > most)
    throw SetupError{fmt::format("'{}' is not a whole number from {} to {}", word, least, most)};
  return number;
}

void parse_word(const std::string& word, double& value) {
  if (!absl::SimpleAtod(word, &value) || !std::isfinite(value))
    throw SetupError{fmt::format("'{}' is not a number", word)};
}

void parse_word(const std::string& word, std::chrono::milliseconds& value) {
  absl::Duration span;
  if (!absl::ParseDuration(word, &span) || span < absl::ZeroDuration() || span > absl::Hours(1'000'000))
    throw SetupError{fmt::format("'{}' is not a span of time, such as 250ms, 30s or 1h30m", word)};
  value = absl::ToChronoMilliseconds(span);
}

Command& Command::subcommand(const std::string& name, const std::string& summary) {
  for (Command& existing : subcommands_) {
    if (existing.name_ == name) return existing;
  }
  return subcommands_.emplace_back(name, summary);
}

const Command* Command::find(const std::string& name) const {
  for (const Command& subcommand : subcommands_) {
    if (subcommand.name_ == name) return &subcommand;
  }
  return nullptr;
}

Option& Command::flag(std::string names, bool& value, std::string help) {
  return add({std::move(names), "", std::move(help), [&value](const std::string&) { value = true; }});
}

const bool& Command::json_flag() {
  bool& json = keep<bool>();
  flag("--json", json, "Print JSON");
  return json;
}

}  // namespace millrace::command
