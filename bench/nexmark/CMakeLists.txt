add_custom_command(
  OUTPUT nexmark.pb.cc nexmark.pb.h
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out . nexmark.proto
  DEPENDS nexmark.proto)
millrace_program(millrace-nexmark main.cpp selections.cpp joins.cpp sales.cpp windows.cpp nexmark.pb.cc)
target_include_directories(millrace-nexmark SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# The level of a user's own Release build.
target_compile_options(millrace-nexmark PRIVATE -O3)
