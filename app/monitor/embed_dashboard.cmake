# usage: cmake -DFILES=... -DOUTPUT=... -P embed_dashboard.cmake
# Writes the definition of dashboard_files().
set(entries "")
foreach(path ${FILES})
  cmake_path(GET path FILENAME name)
  file(READ ${path} content)
  string(APPEND entries "    DashboardFile{\"${name}\", R\"embedded(${content})embedded\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include <array>

#include \"millrace/app/monitor/dashboard.hpp\"

std::span<const millrace::detail::DashboardFile> millrace::detail::dashboard_files() {
  using namespace std::string_view_literals;
  static constexpr std::array files{
${entries}  };
  return files;
}
")
