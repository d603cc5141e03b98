millrace_test_program(pipelines millrace_command)
add_test(NAME pipelines COMMAND test-pipelines)

function(pipelines_test name)
  add_test(NAME pipelines-${name} COMMAND python3 -B -m unittest ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(pipelines-${name} PROPERTIES ENVIRONMENT MILLRACE_TEST_BUILD=${PROJECT_BINARY_DIR})
endfunction()

pipelines_test(parts deployer_test.Embedded http_test sqlite_test)
pipelines_test(embedded manual_test.Embedded faults_test.Embedded)
pipelines_test(kafka manual_test.Kafka faults_test.Kafka deployer_test.Kafka)
set_tests_properties(pipelines-kafka PROPERTIES LABELS kafka)
