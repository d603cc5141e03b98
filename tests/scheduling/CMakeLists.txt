millrace_program(blocking-job job/main.cpp)
target_compile_options(blocking-job PRIVATE -O0)

millrace_test_program(scheduling cluster_rig)
add_dependencies(test-scheduling blocking-job)
target_compile_definitions(test-scheduling PRIVATE MILLRACE_KAFKA_SCRIPT="${PROJECT_SOURCE_DIR}/scripts/kafka")

foreach(suite commit_sizer epoch_policy slow_functions blocked_functions child_actors)
  add_test(NAME scheduling-${suite} COMMAND test-scheduling --run_test=${suite})
endforeach()
add_test(NAME scheduling-quota-kafka COMMAND test-scheduling --run_test=quota)
set_tests_properties(scheduling-quota-kafka PROPERTIES LABELS kafka ENVIRONMENT MILLRACE_TEST_LOG=kafka)
