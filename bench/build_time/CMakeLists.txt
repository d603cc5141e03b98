# `run` times this file's compilation. The target keeps it compiling, and gives clang-tidy its flags.
add_library(build-time-services OBJECT services.cpp)
target_link_libraries(build-time-services PRIVATE Millrace::millrace)
target_compile_options(build-time-services PRIVATE -O0)
millrace_warnings(build-time-services)
