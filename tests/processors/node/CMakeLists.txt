millrace_test_program(global-tables Millrace::millrace)
add_test(NAME global-tables COMMAND test-global-tables --run_test=embedded)
add_test(NAME global-tables-kafka COMMAND test-global-tables --run_test=kafka)
set_tests_properties(global-tables-kafka PROPERTIES LABELS kafka)
