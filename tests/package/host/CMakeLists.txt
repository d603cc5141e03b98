cmake_minimum_required(VERSION 4.4)
project(Host LANGUAGES CXX)

if(MILLRACE_URL)
  include(FetchContent)
  FetchContent_Declare(Millrace GIT_REPOSITORY ${MILLRACE_URL} GIT_TAG main
    # Users need no more than the line above. The rest lays the copy out like a checkout, for ccache's sake.
    SOURCE_DIR ${MILLRACE_DIR} BINARY_DIR ${MILLRACE_DIR}/build PATCH_COMMAND mkdir -p build)
  FetchContent_MakeAvailable(Millrace)
else()
  find_package(Millrace 0.1 REQUIRED)
endif()

add_executable(host host.cpp tally.proto)
protobuf_generate(TARGET host)
target_include_directories(host PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(host PRIVATE Millrace::millrace Millrace::rdkafka protobuf::libprotobuf)
