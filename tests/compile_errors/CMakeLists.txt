add_test(NAME compile-errors
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${CMAKE_CXX_COMPILER} -std=c++20 -I${MILLRACE_INCLUDE_DIR})
set_tests_properties(compile-errors PROPERTIES LABELS compiler)
