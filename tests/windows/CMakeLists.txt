millrace_test_program(windows millrace_runtime)
add_test(NAME windows COMMAND test-windows)
