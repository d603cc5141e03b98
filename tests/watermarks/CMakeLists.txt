millrace_test_program(watermarks cluster_rig Millrace::rdkafka)
add_test(NAME watermarks COMMAND test-watermarks --run_test=backlog,table_lookups,random_topologies,node_backlog)
add_test(NAME watermarks-kafka COMMAND test-watermarks --run_test=open_transactions,node_backlog)
set_tests_properties(watermarks-kafka PROPERTIES LABELS kafka ENVIRONMENT MILLRACE_TEST_LOG=kafka)
