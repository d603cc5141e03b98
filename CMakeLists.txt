cmake_minimum_required(VERSION 4.4)
project(Millrace VERSION 0.1.0 LANGUAGES C CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Millrace needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}")
endif()
# Our sources are C++23. The public headers also serve programs in C++20.
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
# There are no modules, and the scan for them would keep ccache out.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# Code generation waits for its own inputs only, and not for the libraries that its target links.
set(CMAKE_ADD_CUSTOM_COMMAND_DEPENDS_EXPLICIT_ONLY ON)

option(MILLRACE_PROGRAMS "Build the examples, benchmarks and tests" ${PROJECT_IS_TOP_LEVEL})
option(MILLRACE_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(MILLRACE_WERROR "Treat compiler warnings as errors" OFF)
option(MILLRACE_UNITY_BUILD "Compile each target's source files in batches" ON)
set(MILLRACE_SANITIZER "" CACHE STRING "address, with the checks for undefined behaviour, or thread. Needs clang")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  # ccache needs these in order to cache code that uses a precompiled header. See scripts/cmake/precompile-header.
  set(MILLRACE_CCACHE_SETTINGS CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_PCH_EXTSUM=1)
  find_program(MILLRACE_CCACHE ccache)
  if(MILLRACE_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER env ${MILLRACE_CCACHE_SETTINGS} ${MILLRACE_CCACHE})
  endif()
  find_program(MILLRACE_MOLD mold)
  if(MILLRACE_MOLD)
    add_link_options(-fuse-ld=mold)
  endif()
endif()

# Each folder uses only those before it.
set(MILLRACE_FOLDERS proto state actors runtime cluster app)

include(scripts/cmake/dependencies.cmake)
include(scripts/cmake/sanitizers.cmake)
include(scripts/cmake/batching.cmake)
include(scripts/cmake/targets.cmake)

foreach(folder ${MILLRACE_FOLDERS})
  add_subdirectory(${folder})
endforeach()

if(MILLRACE_INSTALL)
  include(scripts/cmake/install.cmake)
endif()

if(MILLRACE_PROGRAMS)
  enable_testing()
  foreach(folder examples bench tests)
    add_subdirectory(${folder})
  endforeach()
endif()
