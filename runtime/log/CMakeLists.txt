millrace_library(log *.cpp embedded/*.cpp journal/*.cpp kafka/*.cpp)
target_link_libraries(millrace_log
  PUBLIC millrace_proto
  PRIVATE Millrace::rdkafka ${MILLRACE_ROCKSDB} SQLite3::SQLite3 Threads::Threads fmt::fmt
    absl::cleanup absl::flat_hash_map absl::strings)

# kafka/decompression_limiter.hpp explains this. The flags are listed among the libraries because link options do not
# reach a project that asks for CMake older than 3.17.
get_target_property(rdkafka_library Millrace::rdkafka IMPORTED_LOCATION)
if(rdkafka_library MATCHES "\\.a$")
  set_source_files_properties(kafka/decompression_limiter.cpp PROPERTIES
    COMPILE_DEFINITIONS MILLRACE_WRAP_CODECS SKIP_PRECOMPILE_HEADERS ON)
  target_link_libraries(millrace_log
    INTERFACE -Wl,--wrap=ZSTD_decompress,--wrap=LZ4F_decompress,--wrap=inflate,--undefined=__wrap_inflate)
endif()
