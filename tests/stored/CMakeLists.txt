millrace_test_program(stored cluster_rig millrace_command SQLite3::SQLite3)
target_compile_definitions(test-stored PRIVATE MILLRACE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
add_test(NAME stored COMMAND test-stored)

add_test(NAME stored-tmpfs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/on-small-disk $<TARGET_FILE:test-stored> --run_test=full_disk)
set_tests_properties(stored-tmpfs PROPERTIES SKIP_RETURN_CODE 77)
