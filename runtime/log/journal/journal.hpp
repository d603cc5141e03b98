#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "millrace/proto/record_limits.hpp"
#include "millrace/runtime/log/log.hpp"

namespace millrace::detail {

/// The `message.timestamp.before.max.ms` of state topics. A commit's records are backdated so that they reach
/// this age at the commit's deadline, and the broker rejects them from then on. It is long enough that
/// records with the current time, as transactions write them, are unaffected.
inline constexpr std::chrono::milliseconds max_state_record_age = std::chrono::hours{1};

/// What an application uses in place of transactions. docs/formats/journal-topic.md has the protocol.
struct JournalSettings {
  std::string application;
  /// The longest that a plain writer goes on sending one commit.
  std::chrono::milliseconds write_time{8000};
  /// How long a writer acts on having seen that it is not fenced.
  std::chrono::milliseconds lease{2000};
  /// Makes the log enforce `max_state_record_age` on a state topic. A writer calls it once for each such
  /// topic, before its first write there.
  std::function<void(const std::string& topic)> enforce_record_age = [](const std::string&) {};

  /// Whether `name` is one of the application's changelogs, its positions topic or its control topic.
  [[nodiscard]] bool is_state_topic(std::string_view name) const;

  [[nodiscard]] TopicSpec topic() const {
    return {own_topic(application, "journal"), 2, Cleanup::compact, true};
  }
};

/// Makes a writer of `plain`, whose commits may fail halfway, that writes output first, and then changelogs,
/// positions and decisions all or none. It fences the id's earlier writers, and finishes what they had begun.
/// The journal's topic must exist.
std::unique_ptr<Writer> open_journaled_writer(Log& log, std::unique_ptr<Writer> plain,
                                              JournalSettings settings, const std::string& id);

}  // namespace millrace::detail
