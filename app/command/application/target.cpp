#include "millrace/app/command/application/target.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <absl/time/clock.h>

#include "millrace/app/command/commands.hpp"

namespace millrace::command {

const Target& add_target(Command& command, std::initializer_list<std::string> also) {
  auto& application = command.keep<std::string>();
  command.argument("APPLICATION", application, "Its application id");
  const bool& json = command.json_flag();
  Connection& connection = add_connection(command, also);
  command.prepare([&] { connection.settings.application_id = application; });
  return command.keep<std::optional<Target>>().emplace(Target{application, connection, json});
}

Timestamp parse_time(const std::string& word) {
  // As milliseconds, the seconds that `date +%s` prints would be in January 1970.
  constexpr Timestamp seconds_of_2001 = 1'000'000'000;
  Timestamp milliseconds = 0;
  if (absl::SimpleAtoi(word, &milliseconds) && milliseconds >= 0) {
    if (milliseconds < seconds_of_2001 || milliseconds >= 10 * seconds_of_2001) return milliseconds;
    throw SetupError{"'" + word + "' looks like seconds: give milliseconds since 1970, or a date"};
  }
  absl::Duration span;
  absl::string_view rest = word;
  if (absl::ConsumeSuffix(&rest, "ago") && absl::ParseDuration(absl::StripAsciiWhitespace(rest), &span) &&
      span >= absl::ZeroDuration())
    return std::max<Timestamp>(0, absl::ToUnixMillis(absl::Now() - span));
  absl::Time time;
  for (const char* format : {"%Y-%m-%d%ET%H:%M:%E*S%Ez", "%Y-%m-%d"}) {
    if (absl::ParseTime(format, word, &time, nullptr) && time >= absl::UnixEpoch() &&
        time < absl::InfiniteFuture())
      return absl::ToUnixMillis(time);
  }
  throw SetupError{
      "'" + word +
      "' is no time: give one such as 2026-03-01T14:30:00Z, 2026-03-01, '2h ago', or milliseconds "
      "since 1970"};
}

void add_time_option(Command& command, std::string name, std::function<void(Timestamp)> take,
                     std::string help) {
  command.add({std::move(name), "TIME", std::move(help),
               [take = std::move(take)](const std::string& word) { take(parse_time(word)); }});
}

void add_application_commands(Command& root) {
  add_status(root.subcommand("status", "Show an application's nodes, tasks, lag and failures"));
  add_topology(root.subcommand("topology", "Show an application's stages, operators and stores"));
  add_query(root.subcommand("query", "Read a store of a running application"));
  add_control_commands(root);
  add_replay(root.subcommand("replay", "Feed dead letters back to their tasks, each once"));
  add_reset(root.subcommand("reset", "Move a stopped application to its input's start, an offset or a time"));
  add_take_over(root.subcommand("take-over", "Continue a stopped Kafka Streams application"));
}

}  // namespace millrace::command
