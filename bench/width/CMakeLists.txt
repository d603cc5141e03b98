add_custom_command(
  OUTPUT order.pb.cc order.pb.h
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out ${CMAKE_CURRENT_BINARY_DIR} order.proto
  DEPENDS order.proto)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
millrace_program(millrace-width ${sources} order.pb.cc)
target_include_directories(millrace-width SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(millrace-width PRIVATE CURL::libcurl absl::flags_parse fmt::fmt)
target_compile_definitions(millrace-width PRIVATE
  WIDTH_DIR="${CMAKE_CURRENT_SOURCE_DIR}" MILLRACE_COMMAND="$<TARGET_FILE:millrace>")
add_dependencies(millrace-width millrace)
