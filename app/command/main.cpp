#include <csignal>

#include "millrace/app/command/commands.hpp"
#include "millrace/app/command/output.hpp"
#include "millrace/cluster/halted_error.hpp"

namespace {

using namespace millrace::command;

void add_commands(Command& root) {
  add_new_command(root);
  add_topic_commands(root);
  add_produce_command(root);
  add_consume_command(root);
  add_application_commands(root);
  add_pipeline_commands(root);
  root.subcommand("version", "Print the version").run([] { print("millrace " MILLRACE_VERSION "\n"); });
  add_completion_commands(root);
}

int fail(std::string_view cause, int exit_code) {
  // Causes of several lines, such as a halted task's report, keep their lines.
  for (const char* lead = "error: ";; lead = "  ") {
    const std::size_t end = cause.find('\n');
    remark(lead + std::string{cause.substr(0, end)});
    if (end == std::string_view::npos) return exit_code;
    cause.remove_prefix(end + 1);
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  try {
    Words words{argv + 1, argv + argc};
    if (words == Words{"--version"}) words = {"version"};
    Command root{"millrace", "Works with topics and Millrace applications, on Kafka or the embedded log."};
    add_commands(root);
    return root.execute(root.name(), std::move(words));
  } catch (const OutputClosed&) {
    return 0;
  } catch (const millrace::SetupError& error) {
    return fail(error.what(), 2);
  } catch (const millrace::HaltedError& error) {
    return fail(error.what(), 3);
  } catch (const std::exception& error) {
    return fail(error.what(), 1);
  }
}
