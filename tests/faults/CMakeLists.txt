set(modules ${PROJECT_SOURCE_DIR}/bench/faults:${PROJECT_SOURCE_DIR}/tests/command:${PROJECT_SOURCE_DIR}/tests/security)
foreach(name broker campaign outage token_server)
  add_test(NAME faults-${name} COMMAND python3 -B -m unittest ${name}_test WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(faults-${name} PROPERTIES ENVIRONMENT "MILLRACE_TEST_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${modules}")
endforeach()
set_tests_properties(faults-broker faults-outage PROPERTIES LABELS kafka)

millrace_test_program(faults cluster_rig Millrace::rdkafka)
add_test(NAME faults COMMAND test-faults --run_test=lease,liveness)
add_test(NAME faults-size-limit COMMAND test-faults --run_test=size_limit)
set_tests_properties(faults-size-limit PROPERTIES LABELS kafka ENVIRONMENT MILLRACE_TEST_LOG=kafka)

add_test(NAME faults-suspension COMMAND unshare --map-root-user --time --boottime 86400 --fork
  $<TARGET_FILE:test-faults> --run_test=lease/the_lease_clock_includes_suspended_time)
set_tests_properties(faults-suspension PROPERTIES SKIP_REGULAR_EXPRESSION "unshare: ")
