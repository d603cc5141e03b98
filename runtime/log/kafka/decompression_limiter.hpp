#pragma once

#include <atomic>
#include <cstddef>
#include <functional>

#include "millrace/runtime/log/kafka/client.hpp"

namespace millrace::detail {

/// Bounds the bytes that one consumer handle decompresses from one fetch response.
///
/// Kafka limits only a response's compressed size, and librdkafka decompresses all of it at once. So the
/// linker routes librdkafka's calls of zstd, LZ4 and zlib through this class, which fails the first batch
/// past the limit. librdkafka reports that as RD_KAFKA_RESP_ERR__BAD_COMPRESSION, and the reader then
/// starts a new fetch after the last record that it has returned. A response's first batch is never deferred.
///
/// It has no effect with a shared librdkafka, whose calls the linker can't redirect.
class DecompressionLimiter {
 public:
  /// Returns the limit for a response of `response_bytes`. Called on librdkafka's threads.
  using LimitFunction = std::function<std::size_t(std::size_t response_bytes)>;

  explicit DecompressionLimiter(LimitFunction get_limit) : get_limit_(std::move(get_limit)) {}

  /// The limiter must outlive the handle that is created from `conf`.
  void install(rd_kafka_conf_t* conf);

  /// Call for each RD_KAFKA_RESP_ERR__BAD_COMPRESSION. False if no deferred batch accounts for the error.
  bool acknowledge_deferral();

  /// False if librdkafka is a shared library.
  static bool is_supported();

  /// The state of the response that a thread is parsing.
  struct Response;

 private:
  LimitFunction get_limit_;
  /// `receive.message.max.bytes`, which librdkafka itself applies only to zstd.
  std::size_t max_batch_bytes_ = 0;
  std::atomic<std::size_t> deferral_count_ = 0;
};

}  // namespace millrace::detail
