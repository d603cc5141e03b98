# Defines Millrace::rdkafka, from the first of these:
#   1. the folder MILLRACE_RDKAFKA_ROOT (a CMake or environment variable), which holds include/ and lib/;
#   2. the copy in an installed Millrace;
#   3. the system's, if it is recent enough;
#   4. the one that scripts/setup downloads.

function(millrace_check_rdkafka_version result include_dir)
  file(STRINGS "${include_dir}/librdkafka/rdkafka.h" line REGEX "^#define RD_KAFKA_VERSION +0x")
  string(REGEX MATCH "0x[0-9a-fA-F]+" version "${line}")
  if(NOT version GREATER_EQUAL 0x020a0100)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# Sets millrace_rdkafka_include and millrace_rdkafka_library, looking in the folder, or else in the system.
function(millrace_find_rdkafka folder)
  set(names rdkafka)
  if(folder)
    # conda-forge's shared library needs the rest of a conda environment; its archive does not.
    set(names librdkafka.a rdkafka)
    set(where PATHS "${folder}" PATH_SUFFIXES include lib lib64 NO_DEFAULT_PATH)
  endif()
  find_path(millrace_found_include librdkafka/rdkafka.h ${where} VALIDATOR millrace_check_rdkafka_version NO_CACHE)
  if(millrace_found_include)
    find_library(millrace_found_library NAMES ${names} HINTS "${millrace_found_include}/../lib" ${where} NO_CACHE)
  endif()
  set(millrace_rdkafka_include "${millrace_found_include}" PARENT_SCOPE)
  set(millrace_rdkafka_library "${millrace_found_library}" PARENT_SCOPE)
endfunction()

function(millrace_import_rdkafka)
  if(NOT MILLRACE_RDKAFKA_ROOT)
    set(MILLRACE_RDKAFKA_ROOT "$ENV{MILLRACE_RDKAFKA_ROOT}")
  endif()
  set(cache "$ENV{XDG_CACHE_HOME}")
  if(NOT cache)
    set(cache "$ENV{HOME}/.cache")
  endif()

  if(MILLRACE_RDKAFKA_ROOT)
    set(searched "in ${MILLRACE_RDKAFKA_ROOT}")
    millrace_find_rdkafka("${MILLRACE_RDKAFKA_ROOT}")
  elseif(EXISTS "${MILLRACE_INSTALLED_RDKAFKA}")
    set(searched "in ${MILLRACE_INSTALLED_RDKAFKA}")
    millrace_find_rdkafka("${MILLRACE_INSTALLED_RDKAFKA}")
  else()
    set(searched "in the system or in ${cache}/millrace/librdkafka")
    millrace_find_rdkafka("")
    if(NOT millrace_rdkafka_library)
      millrace_find_rdkafka("${cache}/millrace/librdkafka")
    endif()
  endif()
  if(NOT millrace_rdkafka_library)
    set(setup "${Millrace_SOURCE_DIR}/scripts/setup")
    if(NOT Millrace_SOURCE_DIR)
      set(setup "Millrace's scripts/setup")
    endif()
    message(FATAL_ERROR "Millrace needs librdkafka 2.10.1 or later, and found none ${searched}. Either\n"
                        "  run ${setup} build, which downloads one, or\n"
                        "  set MILLRACE_RDKAFKA_ROOT to a folder with include/librdkafka/ and lib/.")
  endif()

  add_library(Millrace::rdkafka UNKNOWN IMPORTED GLOBAL)
  set_target_properties(Millrace::rdkafka PROPERTIES IMPORTED_LOCATION "${millrace_rdkafka_library}")
  target_include_directories(Millrace::rdkafka INTERFACE "${millrace_rdkafka_include}")
  if(millrace_rdkafka_library MATCHES "\\.a$")
    target_link_libraries(Millrace::rdkafka INTERFACE ssl crypto sasl2 curl zstd lz4 z dl m pthread)
    # Where GNU ld 2.40 relaxes conda-forge's archive, a transactional producer crashes. The cure is listed among
    # the libraries because link options do not reach a project that asks for CMake older than 3.17.
    if(NOT MILLRACE_MOLD)
      target_link_libraries(Millrace::rdkafka INTERFACE -Wl,--no-relax)
    endif()
  endif()
endfunction()

if(NOT TARGET Millrace::rdkafka)
  millrace_import_rdkafka()
endif()
