millrace_library(state *.cpp)
target_link_libraries(millrace_state PUBLIC millrace_proto
  PRIVATE ${MILLRACE_ROCKSDB} fmt::fmt absl::btree absl::flat_hash_map absl::flat_hash_set absl::strings)
