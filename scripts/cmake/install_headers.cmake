# Runs at install time. Copies the headers that the manual names, and those that they include, from
# `include_directory` to `destination`.
cmake_policy(VERSION 4.4)
cmake_path(ABSOLUTE_PATH destination BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")

set(pending millrace.hpp actors.hpp proto/json.hpp proto/avro.hpp proto/schema_registry.hpp)
set(installed "")
while(pending)
  list(POP_FRONT pending header)
  if(header IN_LIST installed)
    continue()
  endif()
  list(APPEND installed ${header})

  file(REAL_PATH "${include_directory}/millrace/${header}" source)
  cmake_path(GET header PARENT_PATH directory)
  file(INSTALL "${source}" DESTINATION "${destination}/millrace/${directory}")

  file(STRINGS "${source}" includes REGEX "^#include \"millrace/")
  list(TRANSFORM includes REPLACE "^#include \"millrace/([^\"]*)\".*" "\\1")
  list(APPEND pending ${includes})
endwhile()
