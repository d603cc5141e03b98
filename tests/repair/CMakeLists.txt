millrace_test_program(repair cluster_rig simdjson::simdjson)
target_compile_definitions(test-repair PRIVATE
  MILLRACE_COMMAND="$<TARGET_FILE:millrace>" STREAMS_PEER="${PROJECT_SOURCE_DIR}/bench/peer"
  VERSION_1_LOG="${PROJECT_SOURCE_DIR}/tests/stored/fixtures/1/log.sqlite")
add_dependencies(test-repair cluster-job millrace)

foreach(suite resets replays take_overs commands dry_runs)
  add_test(NAME repair-${suite} COMMAND test-repair --run_test=${suite})
  add_test(NAME repair-${suite}-kafka COMMAND test-repair --run_test=${suite})
  set_tests_properties(repair-${suite}-kafka PROPERTIES LABELS kafka ENVIRONMENT MILLRACE_TEST_LOG=kafka)
endforeach()
add_test(NAME repair-replay_safety COMMAND test-repair --run_test=replay_safety)

add_test(NAME repair-kafka-streams COMMAND test-repair --run_test=kafka_streams)
set_tests_properties(repair-kafka-streams PROPERTIES LABELS kafka ENVIRONMENT MILLRACE_TEST_LOG=kafka)
