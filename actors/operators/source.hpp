#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string_view>

#include "millrace/actors/outlet.hpp"
#include "millrace/proto/record_buffer.hpp"
#include "millrace/proto/serde.hpp"

namespace millrace::detail {

class KeyChecker;

/// Turns the records of one input partition into objects, one at a time.
class Decoder {
 public:
  virtual ~Decoder() = default;

  /// Reads the record, and returns its time. That is negative only if the user's extractor says so.
  virtual Timestamp load(const RecordView& record) = 0;

  /// Sends on the record last loaded.
  virtual void emit(Stamp stamp) = 0;
};

struct SourceConfig {
  AnySerde key_serde;
  AnySerde value_serde;
  bool drops_null_keys = false;
  /// Otherwise it reads a repartition topic, which holds the stored form.
  bool reads_users_topic = false;
};

/// An operator with no input port. The task's source actor drives its decoders.
class SourceOperator : public Operator {
 public:
  SourceOperator(OperatorContext& context, const SourceConfig& config);
  ~SourceOperator() override;

  virtual std::unique_ptr<Decoder> make_decoder() = 0;

  std::size_t process(std::size_t port, Batch& batch, std::size_t begin, std::size_t end) final;

 protected:
  /// Throws SetupError if a keyed operator downstream gets this key in another partition too.
  template <class K>
  void check_key(const K& key, std::string_view topic_bytes) {
    if (--keys_until_check_ == 0) run_key_checker(std::addressof(key), topic_bytes);
  }

  SourceConfig config_;

 private:
  void run_key_checker(const void* key, std::string_view topic_bytes);

  /// Null if the keys need no check.
  std::unique_ptr<KeyChecker> key_checker_;
  std::uint64_t keys_until_check_ = std::numeric_limits<std::uint64_t>::max();
};

/// Rethrows the exception in hand as a FormatError about this part of a record, or as it is if the record is
/// not to blame. `error` is null if it is no std::exception.
[[noreturn]] void throw_unreadable(const char* part, const AnySerde& serde, const std::exception* error);
[[noreturn]] void throw_negative_timestamp(Timestamp timestamp);

template <class T>
void read_part(const char* part, const AnySerde& serde, NullableBytes bytes, std::optional<T>& value) {
  try {
    serde.read_optional(bytes, value);
  } catch (const std::exception& error) {
    throw_unreadable(part, serde, &error);
  } catch (...) {
    throw_unreadable(part, serde, nullptr);
  }
}

template <class K, class V>
class Source final : public SourceOperator {
 public:
  using TimestampExtractor = std::function<Timestamp(const Record<K, V>&)>;

  Source(OperatorContext& context, const SourceConfig& config, TimestampExtractor extract_timestamp = {})
      : SourceOperator(context, config), extract_timestamp_(std::move(extract_timestamp)), out_(context) {}

  std::unique_ptr<Decoder> make_decoder() override {
    return std::unique_ptr<Decoder>{new TypedDecoder{*this}};
  }

 private:
  class TypedDecoder final : public Decoder {
   public:
    explicit TypedDecoder(Source& source) : source_(source) {}

    Timestamp load(const RecordView& bytes) override {
      read_part("key", source_.config_.key_serde, bytes.key, record_.key);
      read_part("value", source_.config_.value_serde, bytes.value, record_.value);
      if (record_.key) source_.check_key(*record_.key, *bytes.key);
      if (source_.extract_timestamp_) {
        record_.timestamp = bytes.timestamp;
        record_.headers = decode_headers(bytes.headers);
        return source_.extract_timestamp_(record_);
      }
      if (bytes.timestamp < 0) throw_negative_timestamp(bytes.timestamp);
      return bytes.timestamp;
    }

    void emit(Stamp stamp) override {
      if (!record_.key && source_.config_.drops_null_keys) return source_.context_.drop(DropReason::null_key);
      source_.out_.emit(std::move(record_.key), std::move(record_.value), stamp);
    }

   private:
    Source& source_;
    Record<K, V> record_;
  };

  TimestampExtractor extract_timestamp_;
  Outlet<K, V> out_;
};

}  // namespace millrace::detail
