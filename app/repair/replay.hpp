#pragma once

#include <compare>
#include <map>
#include <string>
#include <vector>

#include "millrace/app/repair/ranges.hpp"

namespace millrace::detail {

struct ReplayOptions {
  /// Empty means the application's dead-letter topic.
  std::string topic{};
  /// If set, only this operator's letters.
  std::string operator_name{};
  /// Also replays tables' updates, which then replace any newer rows.
  bool tables = false;
  /// The input topics that may get records again, although all their readers then see those twice.
  std::vector<std::string> append_to{};
  /// Also replays records that other operators may have processed.
  bool allow_duplicates = false;
  /// Also replays letters that name no application.
  bool unattributed = false;
  bool dry_run = false;
  Advance advance{};
};

enum class Fate : std::uint8_t {
  replayed,
  /// Its source record has been, for this letter or another.
  replayed_before,
  /// The application has been reset since.
  obsolete,
  other_operator,
  other_application,
  // The rest are held back.
  /// It names no application, and does not record the hazards of its replay.
  unattributed,
  partly_processed,
  /// Its source topic may have other readers.
  shared_topic,
  table_update,
  /// It is a message between the halves of a table's group or a foreign-key join.
  internal_message,
  not_an_input,
  not_a_letter,
};

struct LetterGroup {
  Fate fate = Fate::replayed;
  /// Where their task read them.
  std::string topic{};
  std::string operator_name{};

  auto operator<=>(const LetterGroup&) const = default;
};

struct LetterCount {
  std::int64_t letters = 0;
  std::string last_cause{};
};

using ReplayReport = std::map<LetterGroup, LetterCount>;

/// Appends the source record of each of the application's dead letters to the partition from which it was
/// read, once, however often this is run or cut short. Letters that could cause duplicates or overwrite newer
/// rows are held back unless `options` allow them. A later call fences one that is still at work. The
/// application may be running.
ReplayReport replay_letters(Log& log, const std::string& application, const ReplayOptions& options);

}  // namespace millrace::detail
