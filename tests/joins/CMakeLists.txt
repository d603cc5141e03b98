millrace_test_program(joins millrace_runtime)
add_test(NAME joins COMMAND test-joins)
