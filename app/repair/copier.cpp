#include "millrace/app/repair/copier.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "millrace/proto/system_time.hpp"
#include "millrace/runtime/log/rules.hpp"
#include "millrace/state/row_format.hpp"
#include "millrace/state/store.hpp"

namespace millrace::detail {
namespace {

/// Turns keys or values, as Kafka Streams' serdes write them, into their stored form, and validates them.
class Translator {
 public:
  Translator(const std::shared_ptr<const Forms>& forms, const TopicUse& use, AnySerde serde)
      : convert_(forms ? forms->converter(Form::topic, Form::stored, use) : Converter{}),
        serde_(std::move(serde)),
        is_key_(use.is_key) {}

  /// Valid until the next call.
  NullableBytes operator()(NullableBytes bytes) try {
    if (!bytes) return bytes;
    converted_.clear();
    if (convert_) {
      convert_(*bytes, converted_);
      return converted_;
    }
    serde_.reserialize(*bytes, converted_);
    // Lookups compare keys by their bytes. A value keeps any fields that the serde does not know.
    return is_key_ ? NullableBytes{converted_} : bytes;
  } catch (const EnvironmentError&) {
    throw;
  } catch (const std::exception& error) {
    throw FormatError{fmt::format("its {} can't be read as {}: {}", is_key_ ? "key" : "value",
                                  serde_.format(), error.what())};
  }

 private:
  Converter convert_;
  AnySerde serde_;
  bool is_key_;
  std::string converted_;
};

class Copier {
 public:
  Copier(const Copy& copy, const Layout& layout, const TopicUse& use, Transaction& transaction)
      : copy_(copy),
        transaction_(transaction),
        keys_(copy.forms.key, use.for_key(), copy.key_serde),
        values_(copy.how.counts ? nullptr : copy.forms.value, use, copy.value_serde),
        partitions_(std::ranges::find(layout.internal_topics, copy.to, &TopicSpec::name)->partitions),
        to_{copy.to, 0} {
    if (const auto topic = layout.topics.find(copy.to); topic != layout.topics.end())
      row_limit_ = topic->second.max_record_bytes;
    append_big_endian(one_, std::int64_t{1});
  }

  /// False for a record that Kafka Streams would have dropped.
  bool take(const LogRecord& record, std::int32_t partition) {
    if (!record.key && (copy_.store != nullptr || copy_.how.counts)) return false;
    if (!record.value && copy_.how.counts) return false;
    const RecordView ours{keys_(record.key), copy_.how.counts ? NullableBytes{one_} : values_(record.value),
                          record.timestamp, record.headers};
    const NullableBytes placed = copy_.how.placing == Placing::by_stored_key ? ours.key : record.key;
    to_.partition = copy_.how.placing != Placing::same_partition && placed
                        ? partition_for(*placed, partitions_)
                        : partition % partitions_;
    copy_.store != nullptr ? add_row(ours) : transaction_.add_packed(to_, ours);
    transaction_.commit_if_full(ours);
    return true;
  }

 private:
  void add_row(const RecordView& row) {
    row_key_.assign(1, static_cast<char>(main_space)).append(row.key.value_or(""));
    EpochWriter rows{transaction_.to(to_), now_, row_limit_, copy_.store->name};
    row.value ? rows.put(row_key_, {row.value, row.timestamp}) : rows.remove(row_key_);
  }

  const Copy& copy_;
  Transaction& transaction_;
  Translator keys_;
  Translator values_;
  std::int32_t partitions_;
  TopicPartition to_;
  /// A dry run has no topic to ask.
  std::size_t row_limit_ = std::numeric_limits<std::size_t>::max();
  Timestamp now_ = system_time();
  std::string one_;
  std::string row_key_;
};

}  // namespace

std::int64_t copy_records(const Copy& copy, const Layout& layout, const TopicUse& use, RangeReader& reader,
                          Transaction& transaction) {
  Copier copier{copy, layout, use, transaction};
  std::int64_t copied = 0;
  for (const Range& range : copy.ranges) {
    reader.read(range, [&](const LogRecord& record) {
      try {
        copied += copier.take(record, range.partition.partition) ? 1 : 0;
      } catch (const EnvironmentError&) {
        throw;
      } catch (const std::exception& error) {
        throw FormatError{fmt::format("the record at offset {} of {} can't go into '{}': {}", record.offset,
                                      name_of(range.partition), copy.to, error.what())};
      }
    });
  }
  return copied;
}

}  // namespace millrace::detail
