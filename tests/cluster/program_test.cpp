#include <csignal>
#include <fstream>
#include <random>
#include <thread>

#include "tests/cluster/checks.hpp"
#include "tests/cluster/rig/workload.hpp"

using namespace rig;
using namespace std::chrono_literals;
using std::string;

namespace {

struct Program : Rig {
  /// Runs a job to its end with this standard input.
  std::unique_ptr<rig::Process> filter(const string& job, const string& input,
                                       std::vector<string> flags = {}) {
    const string name = "run" + std::to_string(++runs);
    std::ofstream{folder / (name + ".in")} << input;
    flags.insert(flags.end(), {"--input", topic("in") + "=-", "--output", topic("out"), "--partitions", "1",
                               "--retry-back-off", "1ms", "--until-idle"});
    auto process = launch(job, name, flags);
    process->wait();
    return process;
  }

  int runs = 0;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(program, Program)

BOOST_AUTO_TEST_CASE(help_plan_and_bad_flags) {
  const auto help = launch("tally", "help", {"--help"});
  BOOST_TEST(help->wait() == 0);
  BOOST_TEST(mentions(help->output(), {"--bootstrap-servers", "--state-dir", "--until-idle"}));
  const auto plan = launch("tally", "plan", {"--describe"});
  BOOST_TEST(plan->wait() == 0);
  BOOST_TEST(mentions(plan->output(), {"inspect", "tallies"}));
  const std::vector<std::pair<std::vector<string>, string>> mistakes{
      {{"--no-such-flag"}, "--no-such-flag"},
      {{"--threads", "-1"}, "--threads"},
      {{"--drain-timeout", "5"}, "--drain-timeout"},
      {{"--input", "t=/no/such/file"}, "/no/such/file"},
      {{"--listen", "0.0.0.0:0"}, "certificates"}};
  for (const auto& [flags, message] : mistakes) {
    const auto refused = launch("tally", "bad" + std::to_string(++runs), flags);
    BOOST_TEST(refused->wait() == 2);
    BOOST_TEST(mentions(refused->errors(), {message}));
  }
}

BOOST_AUTO_TEST_CASE(line_endings_make_no_difference) {
  for (const char* input : {"a:1\nb:\n",
                            "\xEF\xBB\xBF"
                            "a:1\r\nb:\r\n",
                            "a:1\nb:"}) {
    const auto process = filter("tally", input, {"--key-separator", ":"});
    BOOST_TEST(process->exit_code().value() == 0);
    BOOST_TEST(process->output() == "a:1\nb:\n");
  }
}

BOOST_AUTO_TEST_CASE(numbers_are_converted) {
  BOOST_TEST(filter("halves", "3\n-8\n")->output() == "1.5\n-4\n");
  const auto refused = filter("halves", "4\nfive\n");
  BOOST_TEST(refused->exit_code().value() == 1);
  BOOST_TEST(mentions(refused->errors(), {"line 2", "'five'", "int64"}));
}

BOOST_AUTO_TEST_CASE(a_halted_task_fails_the_run) {
  const auto process = filter("tally", "k:throw\n", {"--key-separator", ":"});
  BOOST_TEST(process->exit_code().value() == 3);
  BOOST_TEST(mentions(process->errors(), {"halted", "asked to throw"}));
}

BOOST_AUTO_TEST_CASE(signals_commit_and_leave) {
  create("in");
  create("out");
  int written = 0;
  for (const int number : {SIGINT, SIGTERM}) {
    const auto process = launch("tally", "a");
    produce("in", numbered(written, written + 50));
    written += 50;
    BOOST_REQUIRE(eventually([&] { return read("out") == sorted(numbered(0, written)); }));
    process->signal(number);
    BOOST_TEST(process->wait() == 0);
    BOOST_TEST(!contains(process->errors(), "warning"), process->errors());
    BOOST_TEST(mentions(process->errors().substr(0, process->errors().find('\n')), {log->description()}));
  }
}

BOOST_AUTO_TEST_CASE(output_is_exact_through_kills) {
  Workload workload{*this, 4, 2000};
  std::mt19937 random{7};
  const int kills = broker.empty() ? 20 : 6;
  const auto longest_life = broker.empty() ? 600 : 2500;
  for (int kill = 0; kill < kills; ++kill) {
    auto process = launch("words", "a");
    std::this_thread::sleep_for(std::chrono::milliseconds{50 + random() % longest_life});
    BOOST_REQUIRE_MESSAGE(!process->exit_code(), process->errors());
    process.reset();
    if (kill % 2 == 1) std::filesystem::remove_all(folder / "a");
  }
  const auto last = launch("words", "a");
  BOOST_TEST(workload.finish() == "");
  BOOST_TEST(mentions(last->errors(), {"has ended, so its writer"}));
}

BOOST_AUTO_TEST_SUITE_END()
