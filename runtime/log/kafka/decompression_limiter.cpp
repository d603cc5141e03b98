#include "millrace/runtime/log/kafka/decompression_limiter.hpp"

#include <array>
#include <string>
#include <utility>

#ifdef MILLRACE_WRAP_CODECS
#include <lz4frame.h>
#include <zlib.h>
#include <zstd.h>
#endif

namespace millrace::detail {

struct DecompressionLimiter::Response {
  /// librdkafka inflates a gzip batch twice, the first time for its size, so each pass is half a batch.
  static constexpr std::size_t halves_per_batch = 2;

  /// True if the batch that is about to be decompressed must be left for the next fetch.
  [[nodiscard]] bool defer_batch() const {
    if (limiter == nullptr || half_batch_count < halves_per_batch || total_bytes < max_bytes) return false;
    ++limiter->deferral_count_;
    return true;
  }

  /// False if the current batch exceeds `receive.message.max.bytes`.
  bool add_output(std::size_t bytes) {
    batch_bytes += bytes;
    return limiter == nullptr || batch_bytes <= limiter->max_batch_bytes_;
  }

  void end_pass(std::size_t halves) {
    total_bytes += std::exchange(batch_bytes, 0) * halves / halves_per_batch;
    half_batch_count += halves;
  }

  /// Null on a thread that has received no fetch response.
  DecompressionLimiter* limiter = nullptr;
  std::size_t max_bytes = 0;
  std::size_t total_bytes = 0;
  std::size_t batch_bytes = 0;
  std::size_t half_batch_count = 0;
};

namespace {

thread_local DecompressionLimiter::Response current_fetch_response;

}  // namespace

void DecompressionLimiter::install(rd_kafka_conf_t* conf) {
  std::array<char, 32> text{};
  std::size_t text_size = text.size();
  rd_kafka_conf_get(conf, "receive.message.max.bytes", text.data(), &text_size);
  max_batch_bytes_ = std::stoull(text.data());

  // It runs just before the response is parsed, on the same thread.
  static constexpr auto on_response = [](rd_kafka_t*, int, const char*, std::int32_t, std::int16_t api_key,
                                         std::int16_t, std::int32_t, std::size_t response_bytes, std::int64_t,
                                         rd_kafka_resp_err_t code, void* opaque) {
    constexpr std::int16_t fetch_api_key = 1;
    auto* limiter = static_cast<DecompressionLimiter*>(opaque);
    if (api_key == fetch_api_key && !code)
      current_fetch_response = {.limiter = limiter, .max_bytes = limiter->get_limit_(response_bytes)};
    return RD_KAFKA_RESP_ERR_NO_ERROR;
  };
  const auto on_new = [](rd_kafka_t* handle, const rd_kafka_conf_t*, void* opaque, char*, std::size_t) {
    return rd_kafka_interceptor_add_on_response_received(handle, "millrace-decompression", on_response,
                                                         opaque);
  };
  rd_kafka_conf_interceptor_add_on_new(conf, "millrace-decompression", on_new, this);
}

bool DecompressionLimiter::acknowledge_deferral() {
  std::size_t count = deferral_count_;
  while (count > 0 && !deferral_count_.compare_exchange_weak(count, count - 1)) {
  }
  return count > 0;
}

#ifndef MILLRACE_WRAP_CODECS

bool DecompressionLimiter::is_supported() { return false; }

#else

bool DecompressionLimiter::is_supported() { return true; }

// The linker's --wrap option prescribes these names.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

decltype(ZSTD_decompress) __real_ZSTD_decompress;
decltype(LZ4F_decompress) __real_LZ4F_decompress;
decltype(inflate) __real_inflate;

/// The generic error of both zstd and LZ4.
constexpr auto generic_codec_error = static_cast<std::size_t>(-1);

std::size_t __wrap_ZSTD_decompress(void* output, std::size_t capacity, const void* input,
                                   std::size_t input_size) {
  auto& response = current_fetch_response;
  if (response.defer_batch()) return generic_codec_error;
  const std::size_t result = __real_ZSTD_decompress(output, capacity, input, input_size);
  if (ZSTD_isError(result) != 0) return result;
  response.add_output(result);
  response.end_pass(DecompressionLimiter::Response::halves_per_batch);
  return result;
}

std::size_t __wrap_LZ4F_decompress(LZ4F_dctx* context, void* output, std::size_t* output_size,
                                   const void* input, std::size_t* input_size,
                                   const LZ4F_decompressOptions_t* options) {
  auto& response = current_fetch_response;
  if (response.defer_batch()) return generic_codec_error;
  std::size_t result = __real_LZ4F_decompress(context, output, output_size, input, input_size, options);
  if (!response.add_output(*output_size)) result = generic_codec_error;
  if (result == 0 || LZ4F_isError(result) != 0)
    response.end_pass(DecompressionLimiter::Response::halves_per_batch);
  return result;
}

int __wrap_inflate(z_stream* stream, int flush) {
  auto& response = current_fetch_response;
  if (response.defer_batch()) return Z_DATA_ERROR;
  const auto output_before = stream->total_out;
  int result = __real_inflate(stream, flush);
  if (!response.add_output(stream->total_out - output_before)) result = Z_DATA_ERROR;
  if (result != Z_OK) response.end_pass(1);
  return result;
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

#endif

}  // namespace millrace::detail
