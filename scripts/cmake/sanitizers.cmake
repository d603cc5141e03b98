# The flags that MILLRACE_SANITIZER asks for, and the allocator of this project's programs.
if(NOT MILLRACE_SANITIZER)
  set(MILLRACE_ALLOCATOR mimalloc)
  return()
elseif(MILLRACE_SANITIZER STREQUAL "address")
  # The fuzzers share this build, and need its counters of coverage.
  set(sanitize -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=undefined)
elseif(MILLRACE_SANITIZER STREQUAL "thread")
  set(sanitize -fsanitize=thread)
else()
  message(FATAL_ERROR "MILLRACE_SANITIZER is '${MILLRACE_SANITIZER}', but must be address, thread or empty")
endif()
add_compile_options(-O1 -gline-tables-only -fno-omit-frame-pointer ${sanitize})
add_link_options(${sanitize})
