add_compile_definitions(FORMATS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

millrace_test_program(formats Millrace::millrace absl::time)
add_test(NAME formats COMMAND test-formats)

set(generated ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(
  OUTPUT invoice.pb.cc invoice.pb.h money.pb.cc money.pb.h
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR}/peer --cpp_out ${generated} --python_out ${generated}
          invoice.proto money.proto
  DEPENDS peer/invoice.proto peer/money.proto)
add_executable(formats-peer peer/peer.cpp invoice.pb.cc money.pb.cc)
target_include_directories(formats-peer SYSTEM PRIVATE ${generated})
target_link_libraries(formats-peer PRIVATE millrace_proto absl::strings)
target_compile_options(formats-peer PRIVATE -O0)
millrace_warnings(formats-peer)

set(run ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR})
add_test(NAME formats-interop COMMAND ${run} interop_test)
add_test(NAME formats-movies COMMAND ${run} movies_test.Embedded)
add_test(NAME formats-movies-kafka COMMAND ${run} movies_test.Kafka)
set_tests_properties(formats-movies-kafka PROPERTIES LABELS kafka)
add_test(NAME formats-command COMMAND ${run} command_test)
