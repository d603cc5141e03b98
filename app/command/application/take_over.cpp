#include <fmt/core.h>
#include <unistd.h>

#include <cstring>

#include "millrace/app/command/application/target.hpp"
#include "millrace/app/command/output.hpp"

namespace millrace::command {
namespace {

constexpr std::string_view usage = R"(Continue a stopped Kafka Streams application
Usage: millrace take-over STREAMS_ID PROGRAM [OPTIONS]

Copies its offsets, its key-value stores and what it has not yet read of its repartition topics.
Only PROGRAM, the Millrace application, knows the stores and their serdes, so this runs it with
--take-over STREAMS_ID. Give it the options that it usually has, and any of these:

  --dry-run                 Only print what would be carried, and what can't be
  --carry OURS=THEIRS       Their name for a store or repartition of ours
  --leave NAME              Accept that this store, input or repartition is not carried
  --json                    Print JSON

Exits with 2, having changed nothing, if something can't be carried and --leave does not name it.
)";

int take_over(int argc, const char* const* argv) {
  const Words words{argv + 1, argv + argc};
  if (!words.empty() && (words.front() == "--help" || words.front() == "-h")) return print(usage), 0;
  if (words.size() < 2 || words[0].starts_with('-') || words[1].starts_with('-'))
    throw SetupError{
        "name the Kafka Streams application's id and then the program; see `millrace take-over --help`"};
  std::vector<const char*> arguments{argv + 2, argv + argc};
  arguments.insert(arguments.end(), {"--take-over", argv[1], nullptr});
  execvp(arguments.front(), const_cast<char* const*>(arguments.data()));
  throw SetupError{fmt::format("can't run '{}': {}", words[1], std::strerror(errno))};
}

}  // namespace

void add_take_over(Command& command) { command.delegate(take_over); }

}  // namespace millrace::command
