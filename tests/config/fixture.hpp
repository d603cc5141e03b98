#pragma once

#include <fstream>

#include "millrace/app/config/flags.hpp"
#include "tests/log/fixture.hpp"

namespace millrace::config_test {

using log_test::mentions;
using log_test::Strings;

struct Configured : log_test::Folder {
  ~Configured() {
    for (const std::string& name : variables) unsetenv(name.c_str());
  }

  void set(const std::string& variable, const std::string& value) {
    setenv(variables.emplace_back(variable).c_str(), value.c_str(), 1);
  }

  std::string write(const std::string& name, const std::string& text) const {
    std::ofstream{path / name, std::ios::binary} << text;
    return path / name;
  }

  Settings logging() {
    return {.diagnostics = [this](Severity /*severity*/, std::string_view line) {
      const std::scoped_lock lock{mutex};
      lines.emplace_back(line);
    }};
  }

  Settings parse(const std::string& properties, Strings flags = {}) {
    flags.insert(flags.begin(), {"program", "--config", write("own.properties", properties)});
    std::vector<const char*> words;
    for (const std::string& flag : flags) words.push_back(flag.c_str());
    return detail::parse_flags("name", static_cast<int>(words.size()), words.data(), logging()).settings;
  }

  std::string refusal(const std::string& properties, const Strings& flags = {}) {
    try {
      parse(properties, flags);
    } catch (const SetupError& error) {
      return error.what();
    }
    return "accepted";
  }

  Strings variables;
  std::mutex mutex;
  Strings lines;
};

}  // namespace millrace::config_test
