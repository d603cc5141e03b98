millrace_test_program(proto millrace_proto)
add_test(NAME proto COMMAND test-proto)
