millrace_test_program(processors millrace_runtime)
add_test(NAME processors COMMAND test-processors)

add_subdirectory(node)
