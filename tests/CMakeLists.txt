find_package(Boost 1.81 REQUIRED COMPONENTS unit_test_framework)

add_library(millrace_test_main OBJECT main.cpp)
target_link_libraries(millrace_test_main PUBLIC Boost::unit_test_framework)
target_include_directories(millrace_test_main PUBLIC ${PROJECT_SOURCE_DIR})

# Tests are mostly template instances that run for microseconds, so compile time counts for more than speed.
millrace_add_precompiled_header(millrace_test_header
  HEADERS <boost/test/unit_test.hpp> <millrace/millrace.hpp> <filesystem> <fstream> <future> <random> <thread>
  LIBRARIES Boost::unit_test_framework Millrace::millrace
  OPTIONS -O0)

# The Boost.Test program test-NAME, from the .cpp files of the calling folder, linked to the given libraries.
function(millrace_test_program name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test-${name} ${sources})
  target_link_libraries(test-${name} PRIVATE millrace_test_main ${ARGN})
  # GCC takes the files of a batch for headers, and would warn about each fixture in an unnamed namespace.
  target_compile_options(test-${name} PRIVATE -O0 $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  millrace_warnings(test-${name})
  millrace_batch_sources(test-${name} 5)
  # With relative paths in the unity files, __FILE__ is the same in every checkout, so ccache serves them all.
  set_target_properties(test-${name} PROPERTIES UNITY_BUILD_RELOCATABLE ON)
  millrace_use_precompiled_header(test-${name} millrace_test_header)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
