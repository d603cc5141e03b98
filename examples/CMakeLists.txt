millrace_add_precompiled_header(millrace_example_header HEADERS <millrace/millrace.hpp> LIBRARIES Millrace::millrace)

file(GLOB examples CONFIGURE_DEPENDS *.cpp)
foreach(example ${examples})
  cmake_path(GET example STEM name)
  string(REPLACE _ - name ${name})
  millrace_program(${name} ${example})
  # The demo builds only top-words, which alone would not repay the precompiled header.
  if(NOT name STREQUAL "top-words")
    millrace_use_precompiled_header(${name} millrace_example_header)
  endif()
endforeach()

find_package(CURL REQUIRED GLOBAL)
target_link_libraries(look-up PRIVATE CURL::libcurl)
