#pragma once

#include <span>
#include <string_view>

#include "millrace/app/http/message.hpp"

namespace millrace::detail {

struct DashboardFile {
  std::string_view name;
  std::string_view content;
};

/// Those of app/dashboard/. The build generates its definition.
std::span<const DashboardFile> dashboard_files();

/// Null if the path names none.
const DashboardFile* dashboard_file(std::string_view path);

http::Response response_with(const DashboardFile& file);

}  // namespace millrace::detail
