#pragma once

#include "millrace/app/config/table.hpp"

namespace millrace::detail {

using SettingFilter = std::function<bool(const Setting&)>;

inline bool every_setting(const Setting& /*setting*/) { return true; }

/// Overrides `defaults` with the files that `config` names, then the environment, then `given`. Settings that
/// are not `wanted` are skipped. It logs the properties that have no effect. Throws SetupError.
Flags resolve_settings(Settings defaults, const std::vector<Property>& given, const SettingFilter& wanted);

}  // namespace millrace::detail
