#pragma once

#include <string>

#include "millrace/app/command/command.hpp"
#include "millrace/app/text_format.hpp"

namespace millrace::command {

/// The format that docs/command.md calls so. Copies share what it has learnt from the registry, so all are
/// used by one thread at a time. Throws SetupError for another name.
detail::TextFormat named_format(const std::string& name, const TopicUse& use);

struct FormatNames {
  std::string key = "string";
  std::string value = "string";

  [[nodiscard]] detail::TopicText of(const TopicUse& use) const {
    return {named_format(key, use.for_key()), named_format(value, use)};
  }
};

/// Adds --key-format and --value-format. The result lives as long as the command.
FormatNames& add_format_options(Command& command);

/// Adds --key-separator, in which \t is a tab.
void add_separator_option(Command& command, std::string& separator, std::string help);

}  // namespace millrace::command
