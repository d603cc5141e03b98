#pragma once

#include <map>

#include "millrace/runtime/log/log.hpp"

namespace millrace::detail {

/// Whether a repartition of this format joins the halves of a table's group or a foreign-key join.
inline bool carries_pairs(const std::string& format) { return format.contains(" to ("); }

/// Gathers what a repair writes, in transactions of a bounded size.
class Transaction {
 public:
  /// A dry run has no writer, and its commits only discard.
  explicit Transaction(Writer* writer) : writer_(writer) {}

  /// The reference lasts until the next commit.
  RecordBuffer& to(const TopicPartition& partition) { return buffers_[partition]; }

  /// Adds a record to a repartition topic, without showing any sender's progress.
  void add_packed(const TopicPartition& partition, const RecordView& record);

  /// Call it at each point where a commit would be safe, with the record that led to the latest writes.
  void commit_if_full(const RecordView& source);
  void commit();

 private:
  Writer* writer_;
  std::map<TopicPartition, RecordBuffer> buffers_;
  std::size_t bytes_ = 0;
  RecordBuffer pack_body_;
  std::string pack_;
};

}  // namespace millrace::detail
