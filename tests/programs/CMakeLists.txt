millrace_test_program(examples Millrace::millrace)
add_test(NAME examples-embedded COMMAND test-examples --run_test=*/*Embedded*)
add_test(NAME examples-kafka COMMAND test-examples --run_test=*/*Kafka*)
set_tests_properties(examples-kafka PROPERTIES LABELS kafka)

add_test(NAME top-words COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/top-words $<TARGET_FILE:top-words>)
