millrace_library(proto *.cpp registry/*.cpp structs/*.cpp)
target_link_libraries(millrace_proto PUBLIC protobuf::libprotobuf 
  PRIVATE fmt::fmt absl::strings absl::time CURL::libcurl simdjson::simdjson Threads::Threads)

file(GLOB schemas CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.proto)
foreach(schema ${schemas})
  string(REPLACE .proto .pb generated ${schema})
  set(generated ${MILLRACE_GENERATED_DIR}/millrace/proto/${generated})
  add_custom_command(
    OUTPUT ${generated}.cc ${generated}.h
    COMMAND protobuf::protoc -I ${MILLRACE_INCLUDE_DIR} --cpp_out ${MILLRACE_GENERATED_DIR} millrace/proto/${schema}
    DEPENDS ${schema})
  target_sources(millrace_proto PRIVATE ${generated}.cc)
  # protoc gives static variables the same names in each file.
  millrace_compile_alone(${generated}.cc)
endforeach()
