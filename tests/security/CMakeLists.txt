add_test(NAME security COMMAND python3 -B -m unittest -v security_test WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(security PROPERTIES LABELS kafka ENVIRONMENT MILLRACE_TEST_BUILD=${PROJECT_BINARY_DIR})

foreach(suite local_users private_files certificates deploy)
  add_test(NAME security-${suite} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run $<TARGET_FILE:monitored-shop> ${suite}_test)
endforeach()
# The exit code of `run` where the system allows no network namespace.
set_tests_properties(security-deploy PROPERTIES SKIP_RETURN_CODE 77)
