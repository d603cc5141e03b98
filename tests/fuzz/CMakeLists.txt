file(GLOB targets CONFIGURE_DEPENDS targets/*.cpp)
add_library(millrace_fuzz_targets OBJECT ${targets})
target_include_directories(millrace_fuzz_targets PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(millrace_fuzz_targets PUBLIC millrace_command simdjson::simdjson PRIVATE OpenSSL::Crypto)
millrace_warnings(millrace_fuzz_targets)
millrace_batch_sources(millrace_fuzz_targets 4)

millrace_test_program(fuzz millrace_fuzz_targets)
add_test(NAME fuzz COMMAND test-fuzz)

# It links only under the address sanitizer. In other builds, the target gives clang-tidy its flags.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer/main.cpp)
target_link_libraries(fuzzer PRIVATE millrace_fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
millrace_warnings(fuzzer)

if(NOT MILLRACE_SANITIZER STREQUAL "address")
  target_compile_options(millrace_fuzz_targets PRIVATE -O0)
endif()
