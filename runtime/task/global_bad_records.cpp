#include "millrace/runtime/task/global_bad_records.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "millrace/actors/record_guard.hpp"
#include "millrace/runtime/log/rules.hpp"
#include "millrace/runtime/task/destinations.hpp"
#include "millrace/runtime/task/global_table_copy.hpp"

namespace millrace::detail {
namespace {

constexpr SpaceTag unreadable_records_space = 3;
constexpr SpaceTag unreadable_tombstones_space = 4;
constexpr std::size_t max_review_output_bytes = 1 << 20;

std::string make_partition_prefix(SpaceTag space, std::int32_t partition) {
  std::string prefix(1, static_cast<char>(space));
  append_big_endian(prefix, partition);
  return prefix;
}

std::string make_unreadable_record_key(std::int32_t partition, Offset offset) {
  std::string key = make_partition_prefix(unreadable_records_space, partition);
  append_big_endian(key, offset);
  return key;
}

std::string make_unreadable_tombstone_key(std::int32_t partition, std::string_view key) {
  return make_partition_prefix(unreadable_tombstones_space, partition).append(key);
}

}  // namespace

std::exception_ptr try_convert_key(const Converter& convert, std::string_view key, std::string& stored_key) {
  try {
    convert(key, stored_key);
    return nullptr;
  } catch (const std::exception& error) {
    if (!may_blame_record(&error)) throw;
    return std::current_exception();
  }
}

void store_unreadable_record(EpochWriter& out, std::int32_t partition, const LogRecord& record) {
  RecordBuffer encoded;
  encoded.append(record);
  out.put(make_unreadable_record_key(partition, record.offset), {encoded.bytes()});
  if (record.value) return;
  std::string offset;
  append_big_endian(offset, record.offset);
  out.put(make_unreadable_tombstone_key(partition, *record.key), {offset});
}

/// One review. If it throws, it has changed nothing that the next depends on.
class GlobalBadRecords::Pass {
 public:
  Pass(GlobalBadRecords& owner, const TaskGrant* writer)
      : owner_(owner),
        environment_(owner.environment_),
        topic_(environment_.layout->topics.at(owner.spec_.topic)),
        operator_name_("global table " + owner.spec_.store.name),
        writer_(writer),
        convert_key_(make_global_converter(environment_, owner.spec_, true)),
        outbox_([&log = *environment_.log](const std::string& name) {
          const std::optional<TopicInfo> topic = log.find_topic(name);
          if (!topic) throw SetupError{fmt::format("the dead-letter topic '{}' does not exist", name)};
          return destination_of(*topic);
        }) {}

  Review run() {
    std::map<std::int32_t, Offset> next_offsets = owner_.next_offsets_;
    for (std::int32_t partition = 0; convert_key_ && partition < topic_.partitions; ++partition) {
      if (!review_partition(partition, next_offsets[partition])) break;
    }
    outbox_.move_to(review_.outputs);
    RecordBuffer positions;
    for (const auto& [partition, offset] : written_up_to_) {
      stored::Position position;
      position.mutable_log()->set_topic_id(topic_.id);
      position.mutable_log()->set_offset(offset);
      append_position(positions, get_position_name(partition), position,
                      environment_.schedulers.io->wall_time());
    }
    if (!positions.empty())
      review_.outputs.push_back({environment_.layout->positions_topic(), 0, std::move(positions)});
    owner_.next_offsets_ = std::move(next_offsets);
    return std::move(review_);
  }

 private:
  // No topic's name has a space, so this is no input's position.
  [[nodiscard]] TopicPartition get_position_name(std::int32_t partition) const {
    return {"global " + topic_.name, partition};
  }

  // False if the review ends here.
  bool review_partition(std::int32_t partition, Offset& next_offset) {
    const std::string prefix = make_partition_prefix(unreadable_records_space, partition);
    const auto cursor =
        owner_.shard_->scan(make_unreadable_record_key(partition, next_offset), after_prefix(prefix), false);
    std::string stored_key;
    for (; cursor->valid(); cursor->next()) {
      review_.is_complete = outbox_.bytes() < max_review_output_bytes;
      if (!review_.is_complete) return false;
      BadRecord bad{.operator_name = operator_name_,
                    .cause = {},
                    .topic = topic_.name,
                    .partition = partition,
                    .offset = ByteReader{cursor->key().substr(prefix.size())}.big_endian<Offset>(),
                    .original = {}};
      RecordCursor{decode_row(cursor->value()).bytes.value_or("")}.next(bad.original);
      const std::exception_ptr error = try_convert_key(convert_key_, *bad.original.key, stored_key);
      if (!error) {
        throw ReloadRequired{fmt::format("the key at offset {} of {} has become readable", bad.offset,
                                         name_of({topic_.name, partition}))};
      }
      try {
        std::rethrow_exception(error);
      } catch (const std::exception& cause) {
        bad.error = &cause;
        bad.cause = cause.what();
        if (!is_dead_lettered(bad)) review_record(bad);
      }
      if (review_.failure) return false;
      next_offset = bad.offset + 1;
    }
    return true;
  }

  bool is_dead_lettered(const BadRecord& bad) {
    if (!std::exchange(has_positions_, true)) owner_.positions_.catch_up();
    const stored::Position* position = owner_.positions_.find(get_position_name(bad.partition));
    return position != nullptr && position->log().topic_id() == topic_.id &&
           bad.offset < position->log().offset();
  }

  [[nodiscard]] bool is_deleted(const BadRecord& bad) const {
    std::string row;
    return owner_.shard_->get(make_unreadable_tombstone_key(bad.partition, *bad.original.key), row) &&
           ByteReader{decode_row(row).bytes.value_or("")}.big_endian<Offset>() >= bad.offset;
  }

  void review_record(const BadRecord& bad) {
    const DeadLetters& policy = environment_.layout->plan->dead_letters;
    const RecordPosition position{{topic_.name, bad.partition}, bad.offset};
    std::string cause{bad.cause};
    try {
      if (writer_ != nullptr && writer_->letter && writer_->suspect == position)
        return write_dead_letter(bad, writer_->letter->topic);
      if (!policy.topic.empty() && (!policy.handler || policy.handler(bad) == Verdict::dead_letter))
        return write_dead_letter(bad, policy.topic);
    } catch (const Unavailable&) {
      throw;
    } catch (...) {
      cause += fmt::format(" (no dead letter can stand for this: {})", current_exception_text());
    }
    if (is_deleted(bad)) return report_tombstone(bad);
    review_.failure = {
        .operator_name = operator_name_,
        .record = position,
        .what =
            fmt::format("its key can't be read: {}. Run `millrace dead-letter` for one of the halted tasks, "
                        "or write a tombstone with that key to that partition; then run `millrace retry`",
                        cause),
        .permanent = true};
  }

  // It is how a bad record is deleted, so it must not halt anything itself.
  void report_tombstone(const BadRecord& bad) {
    if (bad.original.value || std::exchange(has_reported_tombstone_, true)) return;
    environment_.diagnostics(
        Severity::warning, fmt::format("the tombstone at offset {} of {} deletes no row of the {}, since its "
                                       "key can't be read",
                                       bad.offset, name_of({topic_.name, bad.partition}), operator_name_));
  }

  void write_dead_letter(const BadRecord& bad, const std::string& topic_name) {
    Outbox::Topic& topic = outbox_.letter_topic(topic_name);
    const std::string headers =
        letter_headers(bad, 0, environment_.layout->application, {.may_overwrite = true});
    const RecordView letter{bad.original.key, bad.original.value, topic.acceptable(bad.original.timestamp),
                            headers};
    // Every node checks, so that all halt at a record that can't be written.
    topic.check(0, letter);
    if (writer_ == nullptr) return;
    topic.append(topic.partition_of(letter.key, 0, bad.partition), letter);
    written_up_to_[bad.partition] = bad.offset + 1;
    ++review_.dead_letter_count;
  }

  GlobalBadRecords& owner_;
  const Environment& environment_;
  const TopicInfo& topic_;
  std::string operator_name_;
  const TaskGrant* writer_;
  Converter convert_key_;
  Outbox outbox_;
  std::map<std::int32_t, Offset> written_up_to_;
  Review review_;
  bool has_positions_ = false;
  bool has_reported_tombstone_ = false;
};

GlobalBadRecords::GlobalBadRecords(const Environment& environment, const GlobalSpec& spec,
                                   std::shared_ptr<const Shard> shard)
    : environment_(environment),
      spec_(spec),
      shard_(std::move(shard)),
      positions_(*environment.log, environment.layout->positions_topic()) {}

GlobalBadRecords::Review GlobalBadRecords::review_records(const TaskGrant* writer) {
  return Pass{*this, writer}.run();
}

}  // namespace millrace::detail
