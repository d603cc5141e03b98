#pragma once

#include <exception>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "millrace/actors/outbox.hpp"
#include "millrace/runtime/task/environment.hpp"
#include "millrace/runtime/task/positions.hpp"
#include "millrace/runtime/task/task_host.hpp"
#include "millrace/state/row_format.hpp"

// A record of a global table whose key can't be read. Every node stores it beside the rows and reads on.
namespace millrace::detail {

/// Returns the exception if `key` is at fault, and rethrows any other. Null means that `stored_key` is set.
std::exception_ptr try_convert_key(const Converter& convert, std::string_view key, std::string& stored_key);

/// Keeps `record` for GlobalBadRecords. A tombstone cancels the earlier records with the same key bytes.
void store_unreadable_record(EpochWriter& out, std::int32_t partition, const LogRecord& record);

/// Decides what becomes of the unreadable records in one global table's shard.
///
/// Every node reads them, but only one may write a dead letter. The positions topic has the offset below
/// which that is done, which commits together with the dead letters.
class GlobalBadRecords {
 public:
  struct Review {
    /// The first record that halts the table's tasks.
    std::optional<TaskFailure> failure{};
    /// Dead letters and positions, for one transaction.
    std::vector<Output> outputs{};
    std::uint64_t dead_letter_count = 0;
    /// False if more records wait for the next review.
    bool is_complete = true;
  };

  /// `environment` and `spec` must outlive it.
  GlobalBadRecords(const Environment& environment, const GlobalSpec& spec,
                   std::shared_ptr<const Shard> shard);

  /// Looks at the records that no earlier review has passed. It makes dead letters only for a `writer`, and
  /// obeys that grant's order for one. Throws ReloadRequired if a key has become readable. Blocks.
  Review review_records(const TaskGrant* writer);

  /// Makes the next review begin at the first record.
  void rewind() { next_offsets_.clear(); }

 private:
  class Pass;

  const Environment& environment_;
  const GlobalSpec& spec_;
  std::shared_ptr<const Shard> shard_;
  PositionBook positions_;
  std::map<std::int32_t, Offset> next_offsets_;
};

}  // namespace millrace::detail
