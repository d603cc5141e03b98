# All of the millrace command but its main, so that tests can link it. It is not installed as a library.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp ../pipelines/*.cpp)
list(FILTER sources EXCLUDE REGEX "/app/command/(main\\.cpp$|starter/)")
add_library(millrace_command STATIC ${sources})
target_link_libraries(millrace_command
  PUBLIC Millrace::millrace fmt::fmt absl::strings absl::time
  PRIVATE CLI11::CLI11 simdjson::simdjson SQLite3::SQLite3 Threads::Threads absl::flat_hash_set)
millrace_warnings(millrace_command)
millrace_batch_sources(millrace_command 12)
millrace_use_precompiled_header(millrace_command millrace_library_header)
include(starter.cmake)

millrace_program(millrace main.cpp)
target_link_libraries(millrace PRIVATE millrace_command)
target_compile_definitions(millrace PRIVATE MILLRACE_VERSION="${PROJECT_VERSION}")
