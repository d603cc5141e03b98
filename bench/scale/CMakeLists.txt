millrace_program(millrace-scale-job job.cpp)
target_compile_options(millrace-scale-job PRIVATE -O3)
millrace_program(millrace-scale-client client.cpp input.cpp model.cpp)
target_link_libraries(millrace-scale-client PRIVATE Millrace::rdkafka fmt::fmt)
