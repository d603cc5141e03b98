millrace_test_program(engine millrace_runtime)
add_test(NAME engine COMMAND test-engine)
