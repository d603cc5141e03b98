#pragma once

#include <string>
#include <vector>

#include "millrace/app/config/fields.hpp"
#include "millrace/app/config/flags.hpp"

namespace millrace::detail {

enum class SettingReach : std::uint8_t {
  application,
  /// The `millrace` command takes it too.
  connection,
  /// Only as a flag: left in a file or the environment, it would act at every start.
  flag,
};

/// The setting `a.b` is the flag `--a-b` and the variable `MILLRACE_A_B`.
struct Setting {
  std::string name;
  SettingField field;
  std::string help;
  SettingReach reach = SettingReach::application;
};

struct SettingGroup {
  std::string title;
  std::vector<Setting> settings;
};

/// Every setting, tied to `flags`. `--help` and docs/configuration.md are made from it.
std::vector<SettingGroup> settings_table(Flags& flags);

}  // namespace millrace::detail
