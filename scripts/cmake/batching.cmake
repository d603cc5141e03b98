# Unity batches and precompiled headers. docs/building.md has the rules that they impose on source files.

# GCC collects garbage only above this heap size, in KiB. Its default wastes about a twentieth of a batch's time.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1048576>)

# Compiles the target's sources in batches of BATCH_SIZE files, so that the headers and template instances that they
# share are compiled once for each batch. A batch should compile in about half a minute.
function(millrace_batch_sources target batch_size)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${MILLRACE_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE ${batch_size})
  # GCC lets inlining grow a large translation unit by only 40%, and exempts small ones. Under that
  # limit, a batch leaves calls such as std::string::push_back in its inner loops.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=200>)
endfunction()

# Keeps these sources of the current directory out of the batches.
function(millrace_compile_alone)
  set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# Adds the target NAME, which precompiles HEADERS with OPTIONS, DEFINITIONS and the usage requirements of LIBRARIES.
function(millrace_add_precompiled_header name)
  cmake_parse_arguments(PARSE_ARGV 1 argument "" "" "HEADERS;LIBRARIES;OPTIONS;DEFINITIONS")
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE ${argument_LIBRARIES})
  target_compile_options(${name} PRIVATE ${argument_OPTIONS})
  target_compile_definitions(${name} PRIVATE ${argument_DEFINITIONS})
  target_precompile_headers(${name} PRIVATE ${argument_HEADERS})
  millrace_warnings(${name})
  if(CMAKE_CXX_COMPILER_LAUNCHER AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    set_target_properties(${name} PROPERTIES CXX_COMPILER_LAUNCHER ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/precompile-header)
  endif()
endfunction()

# Has the target use the header that HEADER_TARGET precompiles. Both need the same optimisation level.
function(millrace_use_precompiled_header target header_target)
  target_precompile_headers(${target} REUSE_FROM ${header_target})
  # With this option, ccache sees which precompiled header a compilation uses.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
endfunction()
