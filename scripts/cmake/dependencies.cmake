# What the library links to. The installed package includes this file too.
find_package(Threads REQUIRED)
# GLOBAL, so that a project which fetches Millrace sees the same Protobuf.
find_package(Protobuf REQUIRED GLOBAL)
find_package(OpenSSL REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(absl REQUIRED)
find_package(Boost 1.81 REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(simdjson REQUIRED)
find_library(MILLRACE_ROCKSDB rocksdb REQUIRED)
find_library(MILLRACE_PROMETHEUS prometheus-cpp-core REQUIRED)
find_library(MILLRACE_CAF_CORE caf_core REQUIRED)
find_library(MILLRACE_CAF_IO caf_io REQUIRED)

include(${CMAKE_CURRENT_LIST_DIR}/rdkafka.cmake)
