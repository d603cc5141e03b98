#include <boost/test/unit_test.hpp>
#include <deque>
#include <fstream>
#include <numeric>
#include <random>
#include <thread>

#include "tests/cluster/rig/rig.hpp"

using namespace rig;
using namespace std::chrono_literals;

namespace {

/// Three fraud-watch processes, and a model of what they must write.
struct FraudCluster : Rig {
  FraudCluster() {
    id = "card";
    create("payments", 6);
    create("alerts", 6);
    setenv("FRAUD_THRESHOLD_FILE", (folder / "threshold").c_str(), 1);
    for (std::size_t node = 0; node < nodes.size(); ++node) start(node);
  }

  void start(std::size_t node) {
    const std::string name = "node" + std::to_string(node);
    const auto program = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "fraud-watch";
    nodes[node] =
        std::make_unique<Process>(std::vector<std::string>{program, "--node-name", name, "--state-dir",
                                                           folder / name, "--data-dir", folder},
                                  folder / (name + "-" + std::to_string(++starts)));
  }

  void set_threshold(int score) {
    threshold = score;
    std::ofstream{folder / "threshold"} << score;
    for (const auto& node : nodes) {
      BOOST_REQUIRE(
          eventually([&] { return contains(node->errors(), "threshold is now " + std::to_string(score)); }));
    }
  }

  /// One payment with each card.
  void pay(const std::function<std::int64_t()>& next_amount) {
    Pairs payments;
    for (int number = 0; number < 30; ++number) {
      const std::string card = "card" + std::to_string(number);
      const std::int64_t amount = next_amount();
      std::deque<std::int64_t>& earlier = history[card];
      const std::int64_t sum = std::accumulate(earlier.begin(), earlier.end(), std::int64_t{0});
      if (amount * std::ssize(earlier) > threshold * sum)
        expected.emplace_back(card, "unusual: " + std::to_string(amount));
      earlier.push_back(amount);
      if (earlier.size() > 5) earlier.pop_front();
      millrace::append_big_endian(payments.emplace_back(card, "").second, amount);
    }
    produce("payments", payments);
  }

  void pay_for_a_while() {
    for (int round = 0; round < 25; ++round) {
      pay([&] { return static_cast<std::int64_t>(1 + random() % (random() % 6 == 0 ? 100'000 : 5000)); });
      std::this_thread::sleep_for(15ms);
    }
  }

  /// Each card's last payment raises an alert, so once all have come, all input has been processed.
  void check_alerts() {
    pay([&] { return threshold * 10'000'000; });
    const bool is_exact = eventually([&] { return read("alerts") == sorted(expected); });
    BOOST_REQUIRE_MESSAGE(is_exact, read("alerts").size()
                                        << " alerts, not " << expected.size() << '\n'
                                        << nodes[0]->errors() << nodes[1]->errors() << nodes[2]->errors());
  }

  std::array<std::unique_ptr<Process>, 3> nodes;
  int starts = 0;
  std::mt19937 random{10};
  std::int64_t threshold = 5;
  std::map<std::string, std::deque<std::int64_t>> history;
  Pairs expected;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(fraud_cluster, FraudCluster)

BOOST_AUTO_TEST_CASE(alerts_are_exact_through_kills_and_a_new_threshold) {
  for (const int score : {5, 2}) {
    set_threshold(score);
    pay_for_a_while();
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      BOOST_REQUIRE_MESSAGE(!nodes[node]->exit_code(), nodes[node]->errors());
      nodes[node].reset();
      if (node == 1) std::filesystem::remove_all(folder / "node1");
      pay_for_a_while();
      start(node);
      pay_for_a_while();
    }
    check_alerts();
  }
  BOOST_TEST(expected.size() > 500U);
}

BOOST_AUTO_TEST_SUITE_END()
