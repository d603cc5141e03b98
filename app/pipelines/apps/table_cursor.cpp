#include "millrace/app/pipelines/apps/table_cursor.hpp"

#include <absl/strings/match.h>
#include <fmt/core.h>

#include "millrace/app/pipelines/clock.hpp"
#include "millrace/app/pipelines/stored.hpp"
#include "millrace/proto/record_limits.hpp"
#include "millrace/runtime/log/read_to_end.hpp"

namespace millrace::pipelines {

TableCursor::TableCursor(Log& log, const std::string& application, std::string table, std::string column)
    : topic_(detail::own_topic(application, "cursor")), table_(std::move(table)), column_(std::move(column)) {
  const TopicSpec spec{topic_, 1, Cleanup::compact, true};
  log.create({&spec, 1});
  if (log.find_topic(topic_).value().cleanup != Cleanup::compact)
    throw SetupError{
        fmt::format("the topic '{}' would lose the source's place: it needs cleanup.policy=compact", topic_)};
  read_to_end(log, {topic_}, 0, [&](const LogRecord& record) {
    const auto part =
        from_stored<stored::TableCursor>("the cursor of an sqlite source", record.value.value_or(""));
    if (!absl::EqualsIgnoreCase(part.table(), table_) || !absl::EqualsIgnoreCase(part.column(), column_)) {
      throw SetupError{
          fmt::format("the application '{}' has been following '{}' of the table '{}': give this source "
                      "another --application-id",
                      application, part.column(), part.table())};
    }
    // Parts of earlier values that compaction has left all come before the last part 0.
    if (record.key == "0") advance_to(part.value());
    sent_.insert(part.sent().begin(), part.sent().end());
    ++part_;
  });
}

void TableCursor::advance_to(const std::string& value) {
  value_ = value;
  sent_.clear();
  unsaved_.clear();
  part_ = 0;
}

void TableCursor::add_sent(const std::string& row) {
  sent_.insert(row);
  unsaved_.push_back(row);
}

detail::Output TableCursor::take_changes() {
  constexpr std::size_t full_part = 256 << 10;
  constexpr std::size_t row_overhead = 4;
  detail::Output changes{topic_, 0, {}};
  for (auto row = unsaved_.begin(); row != unsaved_.end();) {
    stored::TableCursor part;
    part.set_table(table_);
    part.set_column(column_);
    part.set_value(value_);
    for (std::size_t bytes = 0; row != unsaved_.end() && bytes < full_part; ++row) {
      bytes += row->size() + row_overhead;
      part.add_sent(std::move(*row));
    }
    changes.records.append({std::to_string(part_++), to_stored(part), system_time()});
  }
  unsaved_.clear();
  return changes;
}

}  // namespace millrace::pipelines
