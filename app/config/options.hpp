#pragma once

#include <string>
#include <vector>

#include "millrace/app/config/flags.hpp"
#include "millrace/app/config/resolve.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
class Option;
}  // namespace CLI

namespace millrace::detail {

/// For an app that allows extras: throws SetupError if it got any. What follows a misspelt flag may be a
/// password, so CLI11 must not repeat it.
void refuse_leftovers(const CLI::App& app);

/// Puts settings on a command line, with `--config` and `-X`, and reads them back.
class SettingOptions {
 public:
  /// The connection's settings, and those named in `also`. A file or the environment may hold others, which
  /// are skipped.
  explicit SettingOptions(std::vector<std::string> also = {});
  explicit SettingOptions(SettingFilter wanted) : wanted_(std::move(wanted)) {}

  /// It may be called for several subcommands, which must outlive the calls below. The help shows `defaults`.
  void add_to(CLI::App& app, const Settings& defaults = {});

  /// Once the command line is parsed: `defaults`, overridden by the file, the environment and the flags, in
  /// that order. Throws SetupError.
  [[nodiscard]] Flags flags(Settings defaults) const;
  [[nodiscard]] Settings settings(Settings defaults = {}) const {
    return flags(std::move(defaults)).settings;
  }

 private:
  SettingFilter wanted_;
  /// Each with its setting's name.
  std::vector<std::pair<std::string, const CLI::Option*>> options_;
};

}  // namespace millrace::detail
