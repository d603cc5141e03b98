millrace_program(millrace-workload workload.cpp)
# The level of a user's own Release build.
target_compile_options(millrace-workload PRIVATE -O3)
target_include_directories(millrace-workload PRIVATE ${PROJECT_SOURCE_DIR})
millrace_program(millrace-actor-bench actors.cpp)
millrace_program(millrace-bad-record-bench bad_records.cpp)
add_subdirectory(cluster)
