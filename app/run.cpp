#include "millrace/app/run.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <list>

#include "millrace/actors/actor.hpp"
#include "millrace/app/blocked_exit_guard.hpp"
#include "millrace/app/config/flags.hpp"
#include "millrace/app/config/library_logs.hpp"
#include "millrace/app/config/log_sink.hpp"
#include "millrace/app/deployed.hpp"
#include "millrace/app/line_reader.hpp"
#include "millrace/app/node.hpp"
#include "millrace/app/record_lines.hpp"
#include "millrace/app/repair/take_over.hpp"
#include "millrace/app/safe_text.hpp"
#include "millrace/app/stop_signals.hpp"
#include "millrace/cluster/certificates.hpp"
#include "millrace/runtime/dsl/graph.hpp"
#include "millrace/runtime/dsl/plan.hpp"
#include "millrace/runtime/dsl/topology.hpp"

namespace millrace {

using namespace detail;

namespace {

void feed(Node& node, LineReader& reader, const std::string& topic, RecordLines lines) {
  RecordBuffer batch;
  const auto add_line = [&](std::string_view line) {
    if (RecordView record; lines.read(line, record)) batch.append(record);
  };
  for (bool more = true; more; batch.clear()) {
    try {
      more = reader.read(StopSignals::descriptor(), add_line);
    } catch (const FormatError& error) {
      node.write_bytes(topic, batch);
      throw Error{fmt::format("{}: {}. The lines before it were written", reader.place(), error.what())};
    }
    node.write_bytes(topic, batch);
  }
}

/// If standard output fails, it sets `write_error` and stops the program.
void print(Node& node, const std::string& topic, RecordLines format, std::atomic<int>& write_error) {
  node.subscribe_bytes(
      topic, From::end,
      [format = std::move(format), on_terminal = isatty(STDOUT_FILENO) == 1,
       &write_error](std::span<const LogRecord> records) mutable {
        std::string lines;
        for (const LogRecord& record : records) format.append(lines, record, on_terminal);
        if (std::fwrite(lines.data(), 1, lines.size(), stdout) == lines.size() && std::fflush(stdout) == 0)
          return;
        write_error = errno;
        StopSignals::request();
      });
}

void serve(const Topology& topology, const Flags& flags) {
  std::list<LineReader> readers;
  for (const TextInput& input : flags.inputs) readers.emplace_back(input.file);
  std::atomic<int> write_error = 0;
  Node node{topology, flags.settings};
  const auto lines_of = [&](const std::string& topic) {
    return RecordLines{text_of_topic(topology.graph().bound(flags.settings.bindings), node.topic_use(topic)),
                       flags.key_separator};
  };
  for (const std::string& topic : flags.outputs) print(node, topic, lines_of(topic), write_error);

  const BlockedExitGuard exit_guard{node, flags.settings};
  const StopSignals signals{[&] { node.stop(); }};
  try {
    node.start();
    announce_ready(flags.ready_descriptor);
    for (const TextInput& input : flags.inputs) {
      feed(node, readers.front(), input.topic, lines_of(input.topic));
      readers.pop_front();
    }
    flags.until_idle ? node.wait_until_idle() : node.wait();
  } catch (const Error&) {
    if (!StopSignals::requested()) throw;
  }
  // A reader that has seen enough, such as `head`, is no failure.
  if (write_error != 0 && write_error != EPIPE)
    throw Error{fmt::format("can't write to standard output: {}", std::strerror(write_error))};
}

void run_take_over(const Topology& topology, const Flags& flags) {
  // Above all, `--reset --dry-run` must not reset.
  if (flags.take_over.from.empty() || flags.reset)
    throw SetupError{"--carry, --leave, --dry-run and --json go with --take-over, and --reset does not"};
  const MovePlan move = take_over(topology.graph(), flags.settings, flags.take_over);
  fmt::print("{}", describe(move, flags.take_over));
  if (move.is_blocked()) throw SetupError{"some state can't be carried, so nothing was"};
}

/// Without a sink, it prints a plain line.
int report_failure(const Diagnostics& sink, int exit_code) {
  if (sink)
    sink(Severity::error, current_exception_text());
  else
    fmt::print(stderr, "error: {}\n", inert(current_exception_text()));
  return exit_code;
}

}  // namespace

int run(const Topology& topology, int argc, const char* const* argv) {
  return run(topology, argc, argv, Settings());
}

int run(const Topology& topology, int argc, const char* const* argv, Settings defaults) {
  Diagnostics sink;
  try {
    defaults.catch_crashes = true;
    if (defaults.http.listen.empty()) defaults.http.listen = "127.0.0.1:0";
    const Flags flags = parse_flags(topology.graph().name(), argc, argv, std::move(defaults));
    if (flags.helped) return 0;
    capture_global_logs(log_sink(flags.settings));
    if (flags.settings.diagnostics || flags.settings.log_format == LogFormat::json)
      sink = log_sink(flags.settings);
    if (flags.take_over != TakeOverOptions{}) {
      run_take_over(topology, flags);
    } else if (flags.describe) {
      fmt::print("{}", describe(make_plan(topology.graph().bound(flags.settings.bindings), false)));
    } else if (flags.list_bindings) {
      fmt::print("{}", list_bindings(topology.graph().inputs(), topology.graph().outputs()));
    } else if (!flags.make_certificates.empty()) {
      check_topic_part("application", flags.settings.application_id);
      make_certificates(flags.make_certificates, flags.settings.application_id);
    } else if (flags.reset) {
      reset_application(topology, flags.settings);
    } else {
      serve(topology, flags);
    }
    return 0;
  } catch (const SetupError&) {
    return report_failure(sink, 2);
  } catch (const HaltedError&) {
    return report_failure(sink, 3);
  } catch (...) {
    return report_failure(sink, 1);
  }
}

}  // namespace millrace
