#include "millrace/actors/outbox.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "millrace/proto/errors.hpp"
#include "millrace/proto/record_limits.hpp"
#include "millrace/proto/system_time.hpp"

namespace millrace::detail {
namespace {

// What the Kafka client allocates for each message while a transaction is being written.
constexpr std::size_t message_overhead = 64;
constexpr std::size_t block_bytes = 240 << 10;
constexpr std::size_t block_slack = 8 << 10;
// A record ages between its check and its arrival at the broker, where a rejection aborts the transaction.
constexpr std::int64_t max_delivery_time_ms = 60'000;

std::size_t count_headers(std::string_view headers) {
  std::size_t count = 0;
  for (ByteReader reader{headers}; !reader.rest().empty(); ++count) {
    reader.take(reader.varint());
    reader.nullable();
  }
  return count;
}

}  // namespace

Outbox::Topic::Topic(Outbox& outbox, std::string name, Destination destination)
    : outbox_(outbox),
      name_(std::move(name)),
      destination_(destination),
      buffers_(static_cast<std::size_t>(destination.partitions)) {
  invalidate_timestamp_bounds();
}

Timestamp Outbox::Topic::acceptable(Timestamp timestamp) const {
  timestamp = std::max<Timestamp>(timestamp, 0);
  return accepts_timestamp(timestamp) ? timestamp : system_time();
}

void Outbox::Topic::check_size(std::size_t size) const {
  if (size > destination_.max_record_bytes) {
    throw Error(fmt::format("a record of {} bytes is too large for topic '{}', which takes up to {}", size,
                            name_, destination_.max_record_bytes));
  }
}

void Outbox::Topic::update_timestamp_bounds() const {
  const Timestamp now = system_time();
  if (destination_.most_ahead_ms) latest_timestamp_ = shifted(now, *destination_.most_ahead_ms);
  if (const auto max_age = destination_.max_timestamp_age_ms)
    earliest_timestamp_ = now - (*max_age - std::min(*max_age / 2, max_delivery_time_ms));
}

// The next record then reads the clock, unless the topic has no limits.
void Outbox::Topic::invalidate_timestamp_bounds() {
  if (destination_.most_ahead_ms) latest_timestamp_ = no_time;
  if (destination_.max_timestamp_age_ms) earliest_timestamp_ = end_of_time;
}

bool Outbox::Topic::accepts_timestamp(Timestamp timestamp) const {
  if (timestamp >= earliest_timestamp_ && timestamp <= latest_timestamp_) return true;
  update_timestamp_bounds();
  return timestamp >= earliest_timestamp_ && timestamp <= latest_timestamp_;
}

void Outbox::Topic::throw_invalid_timestamp(Timestamp timestamp) const {
  if (timestamp < earliest_timestamp_) {
    throw Error(
        fmt::format("the timestamp {} is too old for topic '{}', whose message.timestamp.before.max.ms is {}",
                    timestamp, name_, *destination_.max_timestamp_age_ms));
  }
  throw Error(fmt::format(
      "the timestamp {} is too far ahead for topic '{}', whose message.timestamp.after.max.ms is {}",
      timestamp, name_, *destination_.most_ahead_ms));
}

void Outbox::Topic::check(std::int32_t partition, const RecordView& record) const {
  check_size(record.payload_size());
  if (!accepts_timestamp(record.timestamp)) throw_invalid_timestamp(record.timestamp);
  if (!record.key && destination_.needs_keys)
    throw Error(fmt::format("the topic '{}' is compacted, so its records need keys", name_));
  // A header takes two bytes at least.
  if (record.headers.size() > 2 * most_record_headers &&
      count_headers(record.headers) > most_record_headers) {
    throw Error(
        fmt::format("a record for topic '{}' is over the limit of {} headers", name_, most_record_headers));
  }
  if (partition < 0 || partition >= partitions()) {
    throw Error(
        fmt::format("topic '{}' has {} partitions, so none is numbered {}", name_, partitions(), partition));
  }
}

void Outbox::Topic::append(std::int32_t partition, const RecordView& record) {
  const std::size_t size = record.payload_size();
  check(partition, record);
  RecordBuffer& buffer = buffers_[static_cast<std::size_t>(partition)];
  // Starting a new buffer is cheaper than copying a large one as it grows.
  if (buffer.bytes().size() + size > block_bytes && !buffer.empty()) {
    outbox_.full_.push_back({name_, partition, std::exchange(buffer, {})});
    buffer.reserve(block_bytes + block_slack);
  }
  buffer.append(record);
  outbox_.bytes_ += size + message_overhead;
}

Outbox::Topic& Outbox::topic(const std::string& name) {
  if (const auto found = topics_.find(name); found != topics_.end()) return found->second;
  return topics_.try_emplace(name, *this, name, find_(name)).first->second;
}

Outbox::Topic& Outbox::letter_topic(const std::string& name) {
  Destination destination = find_(name);
  destination.max_record_bytes = with_letter_room(destination.max_record_bytes);
  return letter_topics_.try_emplace(name, *this, name, destination).first->second;
}

void Outbox::move_to(std::vector<Output>& outputs) {
  std::ranges::move(std::exchange(full_, {}), std::back_inserter(outputs));
  for (auto* topics : {&topics_, &letter_topics_}) {
    for (auto& [name, topic] : *topics) {
      topic.invalidate_timestamp_bounds();
      for (std::int32_t partition = 0; RecordBuffer& buffer : topic.buffers_) {
        if (!buffer.empty()) outputs.push_back({name, partition, std::move(buffer)});
        ++partition;
      }
    }
  }
  bytes_ = 0;
}

}  // namespace millrace::detail
