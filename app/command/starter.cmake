# Writes starter_files.cpp, which holds the files of starter/.
file(GLOB starter_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_LIST_DIR}/starter starter/*)
set(entries "")
foreach(name ${starter_files})
  set(path ${CMAKE_CURRENT_LIST_DIR}/starter/${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(REPLACE @VERSION@ ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} text "${text}")
  string(REPLACE gitignore .gitignore name ${name})
  string(APPEND entries "{\"${name}\", R\"starter(${text})starter\"},\n")
endforeach()
file(CONFIGURE OUTPUT starter_files.cpp @ONLY CONTENT [[
#include "millrace/app/command/starter.hpp"

std::vector<millrace::command::StarterFile> millrace::command::starter_files() { return {@entries@}; }
]])
target_sources(millrace_command PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/starter_files.cpp)
