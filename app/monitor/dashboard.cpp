#include "millrace/app/monitor/dashboard.hpp"

#include <algorithm>

namespace millrace::detail {
namespace {

// Only the node's own files run or load, and no script can turn a string into markup.
constexpr const char* policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

const char* type_of(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  return "text/html; charset=utf-8";
}

}  // namespace

const DashboardFile* dashboard_file(std::string_view path) {
  if (!path.starts_with('/')) return nullptr;
  const auto files = dashboard_files();
  const auto found =
      std::ranges::find(files, path == "/" ? "index.html" : path.substr(1), &DashboardFile::name);
  return found == files.end() ? nullptr : &*found;
}

http::Response response_with(const DashboardFile& file) {
  return {.body = std::string{file.content},
          .content_type = type_of(file.name),
          .headers = {{"Content-Security-Policy", policy},
                      {"Cross-Origin-Resource-Policy", "same-origin"},
                      {"Referrer-Policy", "no-referrer"}}};
}

}  // namespace millrace::detail
