millrace_test_program(limits cluster_rig Millrace::rdkafka)

# Each suite runs under a cap on memory, but for the sanitizers, which reserve terabytes.
if(NOT MILLRACE_SANITIZER)
  set(capped prlimit --data=1610612736)
endif()
foreach(suite records held_results queries http_limits node_messages)
  add_test(NAME limits-${suite} COMMAND ${capped} $<TARGET_FILE:test-limits> --run_test=${suite})
  set_tests_properties(limits-${suite} PROPERTIES TIMEOUT 300)
endforeach()
add_test(NAME limits-records-kafka COMMAND ${capped} $<TARGET_FILE:test-limits> --run_test=records,changed_limits)
set_tests_properties(limits-records-kafka PROPERTIES LABELS kafka ENVIRONMENT MILLRACE_TEST_LOG=kafka TIMEOUT 300)
