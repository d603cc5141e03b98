millrace_test_program(state millrace_state ${MILLRACE_ROCKSDB})
add_test(NAME state COMMAND test-state)
