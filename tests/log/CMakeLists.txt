millrace_test_program(log millrace_log Millrace::rdkafka SQLite3::SQLite3)
add_test(NAME log COMMAND test-log --run_test=memory,file,journal,kafka_rules,kafka_faults,broker_support,client_stall)
add_test(NAME log-kafka COMMAND test-log --run_test=kafka,stale_write)
set_tests_properties(log-kafka PROPERTIES LABELS kafka)
