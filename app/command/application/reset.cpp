#include "millrace/app/repair/reset.hpp"

#include <fmt/core.h>

#include "millrace/app/command/application/target.hpp"
#include "millrace/app/command/output.hpp"
#include "millrace/app/defaults.hpp"
#include "millrace/cluster/admin.hpp"

namespace millrace::command {
namespace {

using detail::ResetOptions;
using detail::ResetReport;
using To = ResetOptions::To;

std::string consequences(const ResetReport& report, const ResetOptions& options,
                         const std::string& application) {
  std::string text;
  if (options.to == To::first_start) text += "Inputs start where the program's --start-from says.\n";
  if (options.keep_state)
    text += "Stores, clocks and repartition topics stay, so input read again counts again.\n";
  if (!report.settled_letters.empty())
    text +=
        fmt::format("The dead letters so far in '{}' stay, and can't be replayed.\n", report.settled_letters);
  text += fmt::format(
      "The consumer group '{}' {}.\n", application,
      report.publishes_offsets ? "gets the new offsets" : "keeps its offsets until the next start");
  return text + "Input and output topics stay, so output is written again for input that is read again.\n" +
         (options.dry_run ? "This was a dry run: nothing was changed.\n" : "Done.\n");
}

void reset(const Target& target, const ResetOptions& options) {
  target.connection.is_dry_run = options.dry_run;
  // It refuses a misspelt name, for which a reset would make a new application.
  const detail::Admin exists{target.log(), target.application};
  const ResetReport report = detail::reset(detail::completed(target.connection.settings, {}), options);

  Listing moves{{"topic", "partition", "from", "to"}};
  for (const auto& [input, from, to] : report.moves) moves.add({input.topic, input.partition, from, to});
  Listing deletions{{"topic", "holds"}};
  for (const auto& [topic, holds] : report.deletions) deletions.add({topic, holds});
  if (target.json) {
    const Cell letters = report.settled_letters.empty() ? Cell{} : Cell{report.settled_letters};
    return print(json_object({{"changed", !options.dry_run},
                              {"positions", Cell::of_json(moves.json())},
                              {"deleted", Cell::of_json(deletions.json())},
                              {"group_offsets_set", report.publishes_offsets},
                              {"obsolete_letters", letters}}) +
                 '\n');
  }
  if (!moves.empty()) print("Positions:\n" + moves.text() + '\n');
  if (!deletions.empty())
    print((options.dry_run ? "To be deleted:\n" : "Deleted:\n") + deletions.text() + '\n');
  print(consequences(report, options, target.application));
}

}  // namespace

void add_reset(Command& command) {
  const Target& target = add_target(command, {"discard.unread"});
  auto& options = command.keep<ResetOptions>();
  const auto go = [&options](To to, std::int64_t at) {
    if (options.to != To::first_start) throw SetupError{"give only one of the --to options"};
    options.to = to;
    options.at = at;
  };
  command.add(
      {"--to-start", "", "Read from the first record", [go](const std::string&) { go(To::start, 0); }});
  command.add({"--to-end", "", "Skip all records so far", [go](const std::string&) { go(To::end, 0); }});
  command.add({"--to-offset", "N", "Read from this offset", [go](const std::string& word) {
                 go(To::offset, parse_integer(word, 0, std::numeric_limits<Offset>::max()));
               }});
  add_time_option(
      command, "--to-time", [go](Timestamp time) { go(To::time, time); },
      "Read from the first record of this time or later: 2026-03-01T14:30:00Z, or '2h ago'");
  command.option("--input", options.inputs, "TOPIC", "Move only this topic, or TOPIC/PARTITION");
  command.flag("--keep-state", options.keep_state, "Move positions only");
  command.flag("--dry-run", options.dry_run, "Only print what would change");
  command.set_footer(
      "Deletes all stores and repartition topics, unless --keep-state. Tables, and inputs that --input\n"
      "leaves out, are then read from their start. Without a --to option, the next start is like the first.");
  command.run([&] { reset(target, options); });
}

}  // namespace millrace::command
