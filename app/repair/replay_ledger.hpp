#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "millrace/app/repair/ranges.hpp"
#include "millrace/app/repair/transaction.hpp"
#include "millrace/proto/system_time.hpp"

namespace millrace::detail {

/// What an application remembers of one dead-letter topic: which source records have been replayed, and which
/// letters a reset has made obsolete. docs/formats/dead-letters.md describes its topic.
class ReplayLedger {
 public:
  /// Reads the ledger. With `writes`, it makes the topic if need be, and waits for open transactions.
  ReplayLedger(Log& log, const std::string& application, TopicInfo letters, bool writes);

  /// Marks every letter so far as obsolete.
  static void settle_all(Log& log, const std::string& application, const TopicInfo& letters,
                         Transaction& transaction);

  /// The letters of this partition before this offset are obsolete.
  [[nodiscard]] Offset settled_before(std::int32_t partition) const;

  /// Whether the source record has been replayed. Its entry then outlives `forget_unasked`.
  bool has(const std::string& source);
  void add(const std::string& source, Transaction& transaction);

  /// Once every letter has been looked up, deletes the entries of those that have expired.
  void forget_unasked(Transaction& transaction) const;

 private:
  void take(const LogRecord& record);

  TopicPartition ledger_;
  TopicInfo letters_;
  Timestamp now_ = system_time();
  std::map<std::string, Offset> settled_before_;
  /// Whether each was asked for.
  std::unordered_map<std::string, bool> replayed_;
};

}  // namespace millrace::detail
