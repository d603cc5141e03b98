cmake_minimum_required(VERSION 4.4)
project(@NAME@ LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Millrace @VERSION@ REQUIRED)
find_package(Boost REQUIRED COMPONENTS unit_test_framework)

add_library(@NAME@-topology STATIC topology.cpp)
target_link_libraries(@NAME@-topology PUBLIC Millrace::millrace)

add_executable(@NAME@ main.cpp)
target_link_libraries(@NAME@ PRIVATE mimalloc @NAME@-topology)
install(TARGETS @NAME@)

enable_testing()
add_executable(@NAME@-test topology_test.cpp)
target_link_libraries(@NAME@-test PRIVATE @NAME@-topology Boost::unit_test_framework)
add_test(NAME topology COMMAND @NAME@-test)
