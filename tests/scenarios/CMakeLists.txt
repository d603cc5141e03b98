find_package(Boost 1.81 REQUIRED COMPONENTS json)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(millrace-scenarios ${sources})
target_link_libraries(millrace-scenarios PRIVATE ${MILLRACE_ALLOCATOR} millrace_runtime Boost::json absl::strings)
# Its time goes to the runtime, which is optimised, and not to these template instances.
target_compile_options(millrace-scenarios PRIVATE -O0)
millrace_warnings(millrace-scenarios)
millrace_batch_sources(millrace-scenarios 7)

add_test(NAME scenarios
         COMMAND sh -c "exec \"$0\" \"\${MILLRACE_TEST_SCENARIOS:?must name a folder of scenarios}\""
                 $<TARGET_FILE:millrace-scenarios>)
add_test(NAME scenario-runner COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check $<TARGET_FILE:millrace-scenarios>)
