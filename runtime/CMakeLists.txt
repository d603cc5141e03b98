add_subdirectory(log)

millrace_library(runtime dsl/*.cpp task/*.cpp testing/*.cpp)
target_link_libraries(millrace_runtime PUBLIC millrace_actors millrace_log PRIVATE fmt::fmt absl::strings)
