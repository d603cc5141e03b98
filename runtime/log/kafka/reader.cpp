#include "millrace/runtime/log/kafka/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "millrace/proto/prefetch.hpp"
#include "millrace/runtime/log/rules.hpp"

namespace millrace::detail {
namespace {

constexpr std::size_t largest_take = 8192;

NullableBytes bytes_at(const void* data, std::size_t size) {
  if (data == nullptr) return std::nullopt;
  return std::string_view{static_cast<const char*>(data), size};
}

// A broker that lags or has just been replaced says these too.
bool needs_second_opinion(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET || code == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION ||
         code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC || code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
         code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_ID;
}

class KafkaReader final : public Reader {
 public:
  KafkaReader(Consumers& consumers, ReaderWatch& watch, TopicPartition partition, LogPosition from,
              std::function<void()> wake)
      : consumers_(consumers),
        watch_(watch),
        partition_(std::move(partition)),
        position_(from.offset),
        taken_position_(from),
        is_validating_(from.leader_epoch != no_leader_epoch && from.offset > 0),
        signal_(std::make_shared<Signal>(std::move(wake))),
        pacer_(consumers.budget(), SteadyClock::now()) {
    // librdkafka gives negative offsets other meanings.
    if (position_ < 0)
      throw SetupError{fmt::format("can't read {} from offset {}", name_of(partition_), position_)};
    keep_pace();
    watch_.watch(partition_, signal_);
  }

  KafkaReader(const KafkaReader&) = delete;
  KafkaReader& operator=(const KafkaReader&) = delete;

  ~KafkaReader() override {
    signal_->silence();
    release(taken_);
  }

  std::span<const LogRecord> poll(std::size_t max_records, std::size_t max_bytes) override try {
    records_.clear();
    headers_.clear();
    while (records_.empty() && max_records > 0) {
      release(next_);
      if (failed_ || (next_ == taken_ && !take(max_records))) break;
      convert(max_records, max_bytes);
    }
    if (records_.empty()) signal_->throw_failure();
    if (!headers_.empty()) point_at_headers();
    return records_;
  } catch (const LogError&) {
    start_again();
    throw;
  }

  [[nodiscard]] Offset position() const override { return position_; }

  // The epoch of a later record serves as well: the log of that record's leader also reached `offset`.
  [[nodiscard]] LeaderEpoch get_leader_epoch(Offset offset) const override {
    return offset <= taken_position_.offset ? taken_position_.leader_epoch : no_leader_epoch;
  }

  [[nodiscard]] bool is_validating() const override { return is_validating_; }

 private:
  void release(std::size_t end) {
    for (; released_ < end; ++released_) rd_kafka_message_destroy(messages_[released_]);
  }

  // The next `take` fetches from the position.
  void discard_fetch() {
    release(taken_);
    next_ = taken_;
    fetch_.reset();
  }

  // librdkafka has stopped the fetch, but trying again may help.
  void start_again() {
    discard_fetch();
    failed_ = false;
    signal_->forget(std::current_exception());
  }

  void keep_pace() {
    const Pace pace = remote_reads_.is_remote() ? Pace::remote : pacer_.pace();
    if (fetch_ && fetch_->pace() == pace) return;
    fetch_.reset();
    fetch_.emplace(consumers_, partition_, LogPosition{position_, get_leader_epoch(position_)}, pace, wake_);
    is_at_stable_end_ = false;
    left_in_queue_ = 0;
  }

  // False if nothing has arrived.
  bool take(std::size_t max_records) {
    keep_pace();
    const std::size_t wanted = std::min(max_records, largest_take);
    if (messages_.size() < wanted) messages_.resize(wanted);
    taken_ = fetch_->take({messages_.data(), wanted});
    released_ = next_ = 0;
    fetch_offset_ = -1;
    if (const LogPosition fetched = fetch_->position(); fetched.offset >= 0) {
      taken_position_ = fetched;
      fetch_offset_ = fetched.offset;
      is_validating_ = false;
    }
    const std::size_t left = taken_ < wanted ? 0 : fetch_->queued();
    arrived_ = taken_ + left > left_in_queue_ ? taken_ + left : 0;
    left_in_queue_ = left;
    if (taken_ > 0) return true;
    position_ = std::max(position_, fetch_offset_);
    detect_stall();
    rest();
    return false;
  }

  void detect_stall() {
    if (is_at_stable_end_ || position_ >= fetch_->known_end()) return;
    const auto now = SteadyClock::now();
    remote_reads_.on_stall(now);
    if (remote_reads_.is_remote()) {
      if (fetch_->pace() == Pace::remote) return;
      keep_pace();
      signal_->raise();  // for whatever arrived before the new queue had its callback
    } else if (now >= stall_check_time_) {
      constexpr std::chrono::seconds stall_check_interval{1};
      stall_check_time_ = now + stall_check_interval;
      watch_.remind(stall_check_interval, signal_);
    }
  }

  void rest() {
    if (position_ >= fetch_->known_end()) pacer_.on_caught_up();
    if (pacer_.pace() == Pace::quiet) return;
    const auto now = SteadyClock::now();
    pacer_.on_empty(now);
    if (pacer_.pace() == Pace::quiet) {
      keep_pace();
      signal_->raise();  // for whatever arrived before the new queue had its callback
    } else if (now >= reminder_) {
      reminder_ = pacer_.calm_at();
      watch_.remind(reminder_ - now, signal_);
    }
  }

  // The records in hand stand for the rest of the queue.
  void tell_pacer(std::size_t bytes) {
    const auto now = SteadyClock::now();
    if (const std::size_t queued = std::exchange(arrived_, 0);
        queued > 0 && pacer_.pace() != Pace::quiet && !remote_reads_.is_remote()) {
      const bool is_behind =
          fetch_->known_end() - records_.front().offset > static_cast<Offset>(queued * 3 / 2);
      pacer_.on_arrival({queued, bytes * queued / records_.size()}, is_behind, now);
    }
    pacer_.on_read({records_.size(), bytes}, now);
    remote_reads_.on_records(now);
  }

  void convert(std::size_t max_records, std::size_t max_bytes) {
    std::size_t bytes = 0;
    for (; next_ < taken_ && (records_.empty() || (records_.size() < max_records && bytes < max_bytes));
         ++next_) {
      const rd_kafka_message_t* coming = item_ahead(std::span{messages_}.first(taken_), next_);
      __builtin_prefetch(coming->payload);
      const rd_kafka_message_t& message = *messages_[next_];
      if (message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        position_ = std::max(position_, message.offset);
        pacer_.on_caught_up();
        remote_reads_.on_caught_up();
        is_validating_ = false;
      } else if (message.err || !add(message)) {
        // The records before it are returned first.
        if (!records_.empty()) return tell_pacer(bytes);
        return fetch_->acknowledge_deferral(message) ? discard_fetch() : fail(message);
      } else {
        bytes += records_.back().payload_size();
      }
    }
    if (!records_.empty()) tell_pacer(bytes);
    if (next_ < taken_) return;
    position_ = std::max(position_, fetch_offset_);
    is_at_stable_end_ = messages_[taken_ - 1]->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
  }

  // False if its headers are damaged.
  bool add(const rd_kafka_message_t& message) {
    rd_kafka_headers_t* headers = nullptr;
    const auto code = rd_kafka_message_headers(&message, &headers);
    if (code && code != RD_KAFKA_RESP_ERR__NOENT) return false;
    LogRecord& record = records_.emplace_back();
    record.key = bytes_at(message.key, message.key_len);
    record.value = bytes_at(message.payload, message.len);
    record.timestamp = rd_kafka_message_timestamp(&message, nullptr);
    record.offset = message.offset;
    position_ = message.offset + 1;
    if (code) return true;

    const std::size_t start = headers_.size();
    const char* name = nullptr;
    const void* value = nullptr;
    std::size_t size = 0;
    for (std::size_t i = 0; !rd_kafka_header_get_all(headers, i, &name, &value, &size); ++i) {
      append_header(headers_, name, bytes_at(value, size));
    }
    record.headers = std::string_view{headers_}.substr(start);
    return true;
  }

  // The buffer may have moved while it grew.
  void point_at_headers() {
    ByteReader all{headers_};
    for (LogRecord& record : records_) record.headers = all.take(record.headers.size());
  }

  void fail(const rd_kafka_message_t& message) {
    // Every later poll comes back to this message, so that nothing is skipped.
    if (!message.err) {
      throw FormatError{
          fmt::format("damaged headers at offset {} of {}", message.offset, name_of(partition_))};
    }
    const std::string action = fmt::format("read {} at offset {}", name_of(partition_), position_);
    const char* detail = rd_kafka_message_errstr(&message);
    if (!needs_second_opinion(message.err)) fetch_->client().fail(action, message.err, {.detail = detail});
    // That takes requests, which a poll must not wait for.
    failed_ = true;
    watch_.explain(partition_, position_, fmt::format("can't {}: {}", action, detail), signal_);
  }

  Consumers& consumers_;
  ReaderWatch& watch_;
  TopicPartition partition_;
  Offset position_;
  LogPosition taken_position_;  // past the last record or marker that was taken from any fetch
  bool is_validating_;
  bool is_at_stable_end_ = false;
  bool failed_ = false;

  std::shared_ptr<Signal> signal_;
  std::function<void()> wake_ = [this] { signal_->raise(); };
  std::optional<Fetch> fetch_;
  FetchPacer pacer_;
  std::size_t left_in_queue_ = 0;
  std::size_t arrived_ = 0;  // what the queue held at the last take, if it had grown
  SteadyClock::time_point reminder_;
  RemoteReadDetector remote_reads_;
  SteadyClock::time_point stall_check_time_;

  // Messages before `released_` are destroyed, those before `next_` returned, those before `taken_` waiting.
  std::vector<rd_kafka_message_t*> messages_;
  std::size_t released_ = 0;
  std::size_t next_ = 0;
  std::size_t taken_ = 0;
  Offset fetch_offset_ = -1;  // `taken_position_` if the current fetch has reached it, else negative
  std::vector<LogRecord> records_;
  std::string headers_;
};

}  // namespace

std::unique_ptr<Reader> open_kafka_reader(Consumers& consumers, ReaderWatch& watch,
                                          const TopicPartition& partition, Offset from,
                                          std::function<void()> wake, LeaderEpoch leader_epoch) {
  return std::make_unique<KafkaReader>(consumers, watch, partition, LogPosition{from, leader_epoch},
                                       std::move(wake));
}

}  // namespace millrace::detail
