millrace_test_program(config Millrace::millrace SQLite3::SQLite3)
add_test(NAME config COMMAND test-config)

add_executable(config-reference reference/reference.cpp)
target_link_libraries(config-reference PRIVATE Millrace::millrace absl::strings)
millrace_warnings(config-reference)
add_test(NAME config-reference COMMAND config-reference ${PROJECT_SOURCE_DIR}/docs/configuration.md)
