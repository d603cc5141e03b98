find_package(PkgConfig REQUIRED)
# Its flags say which features the library was built with, and change the layout of its classes.
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

millrace_test_program(actors cluster_rig CURL::libcurl PkgConfig::httplib)
add_dependencies(test-actors fraud-watch)

foreach(suite custom_actors async_steps look_up fraud_cluster)
  add_test(NAME actors-${suite} COMMAND test-actors --run_test=${suite})
endforeach()
add_test(NAME actors-wrong-types
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/wrong-types ${CMAKE_CXX_COMPILER} -std=c++20 -I${MILLRACE_INCLUDE_DIR})
set_tests_properties(actors-wrong-types PROPERTIES LABELS compiler)
