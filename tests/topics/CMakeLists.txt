millrace_test_program(topics cluster_rig Millrace::rdkafka)

foreach(suite remade unread patterns table_topics)
  add_test(NAME topics-${suite} COMMAND test-topics --run_test=${suite})
endforeach()

# The embedded log's topics have no settings, and can't gain partitions.
foreach(suite remade grown table_topics topic_settings snapshots)
  add_test(NAME topics-${suite}-kafka COMMAND test-topics --run_test=${suite})
  set_tests_properties(topics-${suite}-kafka PROPERTIES LABELS kafka ENVIRONMENT MILLRACE_TEST_LOG=kafka)
endforeach()

add_test(NAME topics-replicated
  COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/three_brokers.py $<TARGET_FILE:test-topics> --run_test=replicated)
set_tests_properties(topics-replicated PROPERTIES LABELS kafka)
