millrace_test_program(monitoring Millrace::millrace Boost::headers)
add_test(NAME http-server COMMAND test-monitoring)

millrace_program(monitored-shop shop/shop.cpp)
target_compile_options(monitored-shop PRIVATE -O0)

foreach(suite api prometheus dashboard)
  add_test(NAME monitoring-${suite} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run $<TARGET_FILE:monitored-shop> ${suite}_test)
endforeach()
