include(GNUInstallDirs)

# Headers are included as <millrace/FOLDER/FILE>, in the build tree as when installed.
set(MILLRACE_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)
set(MILLRACE_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${MILLRACE_INCLUDE_DIR}/millrace ${MILLRACE_GENERATED_DIR}/millrace)
foreach(path ${MILLRACE_FOLDERS} app/millrace.hpp app/actors.hpp)
  cmake_path(GET path FILENAME name)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${path} ${MILLRACE_INCLUDE_DIR}/millrace/${name} SYMBOLIC)
endforeach()

function(millrace_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra $<$<BOOL:${MILLRACE_WERROR}>:-Werror>)
endfunction()

set(MILLRACE_LIBSTDCXX_DEFINITIONS
  # Debian's Abseil includes <ciso646>, which holds nothing but a warning. This is its include guard.
  _GLIBCXX_CISO646
  # A GCC that was built for an old glibc, as conda-forge's is, would time our waits by the wall clock.
  _GLIBCXX_USE_PTHREAD_COND_CLOCKWAIT=1)

# The third-party headers that most of the product's batches include. None of ours is here, so an edit never rebuilds it.
millrace_add_precompiled_header(millrace_library_header
  HEADERS <algorithm> <chrono> <condition_variable> <deque> <filesystem> <fstream> <functional> <future> <map> <memory>
    <ranges> <set> <thread> <fmt/format.h> <absl/container/flat_hash_map.h> <absl/strings/str_split.h>
    <google/protobuf/generated_message_reflection.h> <google/protobuf/map_field_inl.h> <google/protobuf/message.h>
  LIBRARIES fmt::fmt absl::flat_hash_map protobuf::libprotobuf
  DEFINITIONS ${MILLRACE_LIBSTDCXX_DEFINITIONS})

# The library millrace_NAME, from the .cpp files that match the patterns.
function(millrace_library name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(millrace_${name} STATIC ${sources})
  target_compile_features(millrace_${name} INTERFACE cxx_std_20)
  target_compile_definitions(millrace_${name} PUBLIC ${MILLRACE_LIBSTDCXX_DEFINITIONS})
  target_include_directories(millrace_${name} PUBLIC $<BUILD_INTERFACE:${MILLRACE_INCLUDE_DIR}>)
  target_include_directories(millrace_${name} SYSTEM PUBLIC $<BUILD_INTERFACE:${MILLRACE_GENERATED_DIR}>)
  millrace_warnings(millrace_${name})
  millrace_batch_sources(millrace_${name} 16)
  millrace_use_precompiled_header(millrace_${name} millrace_library_header)
  if(MILLRACE_INSTALL)
    # Installed, it is Millrace::NAME; app, which brings the others, is Millrace::millrace.
    string(REGEX REPLACE "^app$" millrace exported ${name})
    set_target_properties(millrace_${name} PROPERTIES EXPORT_NAME ${exported})
    install(TARGETS millrace_${name} EXPORT MillraceTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endif()
endfunction()

# A program of this project. Programs choose mimalloc; the library leaves the allocator to its user.
function(millrace_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ${MILLRACE_ALLOCATOR} Millrace::millrace)
  millrace_warnings(${name})
endfunction()
