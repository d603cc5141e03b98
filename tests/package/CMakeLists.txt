if(NOT TARGET Millrace::millrace)
  return()
endif()

string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
foreach(way installed fetched starter)
  add_test(NAME package-${way}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${way} ${PROJECT_BINARY_DIR} --no-warn-unused-cli
      -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
      -DCMAKE_BUILD_TYPE=${CMAKE_BUILD_TYPE}
      "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}"
      "-DCMAKE_CXX_FLAGS_${type}=${CMAKE_CXX_FLAGS_${type}}"
      -DMILLRACE_WERROR=${MILLRACE_WERROR}
      -DMILLRACE_RDKAFKA_ROOT=${MILLRACE_RDKAFKA_ROOT})
  set_tests_properties(package-${way} PROPERTIES LABELS package TIMEOUT 1800
    ENVIRONMENT "${MILLRACE_CCACHE_SETTINGS}")
endforeach()

# Never built: it gives clang-tidy the commands for sources that only these tests compile.
set(starter ${PROJECT_SOURCE_DIR}/app/command/starter)
add_library(package-sources OBJECT EXCLUDE_FROM_ALL
  host/host.cpp ${starter}/main.cpp ${starter}/topology.cpp ${starter}/topology_test.cpp tally.pb.h)
add_custom_command(
  OUTPUT tally.pb.h
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR}/host --cpp_out . tally.proto
  DEPENDS host/tally.proto)
target_include_directories(package-sources SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(package-sources PRIVATE Millrace::millrace Millrace::rdkafka)
