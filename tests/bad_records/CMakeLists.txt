millrace_test_program(bad-records millrace_runtime)
add_test(NAME bad-records COMMAND test-bad-records)
add_subdirectory(kills)
