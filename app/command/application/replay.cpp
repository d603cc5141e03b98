#include "millrace/app/repair/replay.hpp"

#include <array>
#include <set>

#include "millrace/app/command/application/target.hpp"
#include "millrace/app/command/output.hpp"

namespace millrace::command {
namespace {

using detail::Fate;

struct Wording {
  const char* outcome;
  /// Set for letters that are held back.
  const char* advice = nullptr;
};

Wording wording_of(Fate fate, bool dry_run) {
  switch (fate) {
    case Fate::replayed: return {dry_run ? "would be replayed" : "replayed"};
    case Fate::replayed_before: return {"replayed before"};
    case Fate::obsolete: return {"older than a reset"};
    case Fate::other_operator: return {"not chosen"};
    case Fate::other_application: return {"other application"};
    case Fate::unattributed:
      return {"held: unknown application",
              "the letter has no millrace.application header, so it may be another application's, or partly "
              "processed; --unattributed replays it anyway"};
    case Fate::partly_processed:
      return {"held: partly processed",
              "another branch, a stateful operator or a flat_map would process the record twice; "
              "--allow-duplicates replays it anyway"};
    case Fate::shared_topic:
      return {
          "held: shared topic",
          "every other reader of the input topic would get the record twice; if it has none, name it with "
          "--append-to TOPIC"};
    case Fate::table_update:
      return {"held: table update",
              "an old update would replace its key's newer row; --tables replays it anyway"};
    case Fate::internal_message:
      return {"held: internal message",
              "a message within a table's group or a foreign-key join means nothing out of order; write the "
              "table's row to its input topic again"};
    case Fate::not_an_input:
      return {"held: not an input", "the application does not read that partition now"};
    case Fate::not_a_letter: break;
  }
  return {"held: not a letter", "records without a letter's headers do not say where they belong"};
}

int replay(const Target& target, detail::ReplayOptions options) {
  target.connection.is_dry_run = options.dry_run;
  std::optional<Progress> progress;
  options.advance = [&](std::int64_t more, std::int64_t total) {
    if (!progress) progress.emplace("offsets read", total);
    progress->advance(static_cast<std::uint64_t>(more));
  };
  const detail::ReplayReport report = detail::replay_letters(target.log(), target.application, options);
  progress.reset();

  Listing listing{{"letters", "outcome", "topic", "operator", "last_cause"}};
  std::set<std::string> advice;
  for (const auto& [group, count] : report) {
    const Wording wording = wording_of(group.fate, options.dry_run);
    listing.add({count.letters, wording.outcome, group.topic, group.operator_name, count.last_cause});
    if (wording.advice != nullptr) advice.insert(std::string{wording.outcome} + ": " + wording.advice);
  }
  listing.empty() && !target.json ? print("There are no dead letters.\n") : listing.print(target.json);
  for (const std::string& line : advice) remark(line);
  return advice.empty() ? 0 : exit_negative;
}

}  // namespace

void add_replay(Command& command) {
  const Target& target = add_target(command);
  auto& options = command.keep<detail::ReplayOptions>();
  command.option("--topic", options.topic, "TOPIC", "Holds the letters; by default the application's own");
  command.option("--operator", options.operator_name, "NAME", "Only the letters of this operator");
  command.option("--append-to", options.append_to, "TOPIC",
                 "Allow appending to this input topic, whose other readers then get duplicates");
  command.flag("--allow-duplicates", options.allow_duplicates, "Also replay partly processed records");
  command.flag("--unattributed", options.unattributed, "Also replay letters that name no application");
  command.flag("--tables", options.tables, "Also replay tables' updates, over any newer rows");
  command.flag("--dry-run", options.dry_run, "Only print what would be replayed");
  command.set_footer(
      "Appends each letter's record to the partition from which it was read. Letters that could cause\n"
      "duplicates or overwrite newer rows are held back, and it then exits with 4.");
  command.run([&] { return replay(target, options); });
}

}  // namespace millrace::command
