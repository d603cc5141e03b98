#include "millrace/app/repair/replay_ledger.hpp"

#include <fmt/core.h>

#include "millrace/proto/record_limits.hpp"
#include "millrace/proto/system_time.hpp"
#include "millrace/runtime/log/read_to_end.hpp"

namespace millrace::detail {
namespace {

constexpr char format_version = 1;
constexpr std::string_view version_byte{&format_version, 1};

TopicPartition open_ledger(Log& log, const std::string& application, bool create) {
  const TopicSpec spec{own_topic(application, "replays"), 1, Cleanup::compact, true};
  if (create) log.create({&spec, 1});
  return {spec.name, 0};
}

// Keys begin with the id of the dead-letter topic, so one that is made again starts afresh.
std::string settled_key(const TopicInfo& letters, std::int32_t partition) {
  return fmt::format("{} settled {}", letters.id, partition);
}

std::string replayed_prefix(const TopicInfo& letters) { return letters.id + " replayed "; }

}  // namespace

ReplayLedger::ReplayLedger(Log& log, const std::string& application, TopicInfo letters, bool writes)
    : ledger_(open_ledger(log, application, writes)), letters_(std::move(letters)) {
  if (!log.find_topic(ledger_.topic)) return;
  read_to_end(
      log, ledger_, 0, [&](const LogRecord& record) { take(record); }, writes ? End::written : End::stable);
}

void ReplayLedger::take(const LogRecord& record) {
  const std::string key{record.key.value_or("")};
  const std::string prefix = replayed_prefix(letters_);
  if (!record.value) {
    if (key.starts_with(prefix)) replayed_.erase(key.substr(prefix.size()));
    return;
  }
  ByteReader value{*record.value};
  check_format_version(ledger_.topic, value.big_endian<std::uint8_t>(), format_version);
  if (key.starts_with(prefix)) {
    replayed_[key.substr(prefix.size())] = false;
  } else if (!value.rest().empty()) {
    settled_before_[key] = value.big_endian<Offset>();
  }
}

void ReplayLedger::settle_all(Log& log, const std::string& application, const TopicInfo& letters,
                              Transaction& transaction) {
  RecordBuffer& records = transaction.to(open_ledger(log, application, true));
  for (const Range& range : ranges_of(log, letters, End::written)) {
    std::string value{version_byte};
    append_big_endian(value, range.end);
    records.append({settled_key(letters, range.partition.partition), value, system_time()});
  }
}

Offset ReplayLedger::settled_before(std::int32_t partition) const {
  const auto found = settled_before_.find(settled_key(letters_, partition));
  return found == settled_before_.end() ? 0 : found->second;
}

bool ReplayLedger::has(const std::string& source) {
  const auto found = replayed_.find(source);
  if (found != replayed_.end()) found->second = true;
  return found != replayed_.end();
}

void ReplayLedger::add(const std::string& source, Transaction& transaction) {
  replayed_[source] = true;
  transaction.to(ledger_).append({replayed_prefix(letters_) + source, version_byte, now_});
}

void ReplayLedger::forget_unasked(Transaction& transaction) const {
  for (const auto& [source, asked] : replayed_) {
    if (asked) continue;
    const std::string key = replayed_prefix(letters_) + source;
    const RecordView deletion{.key = key, .timestamp = now_};
    transaction.to(ledger_).append(deletion);
    transaction.commit_if_full(deletion);
  }
}

}  // namespace millrace::detail
