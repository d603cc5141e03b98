millrace_library(cluster *.cpp)
target_link_libraries(millrace_cluster
  PUBLIC millrace_runtime
  PRIVATE ${MILLRACE_CAF_IO} ${MILLRACE_CAF_CORE} OpenSSL::SSL Threads::Threads fmt::fmt
          absl::cleanup absl::strings)
