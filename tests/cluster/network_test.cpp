#include "millrace/cluster/network.hpp"

#include <atomic>
#include <fstream>

#include "millrace/cluster/certificates.hpp"
#include "tests/cluster/checks.hpp"

using namespace millrace::detail;
using namespace rig;
using namespace std::chrono_literals;

namespace {

struct Station {
  explicit Station(const millrace::NetworkSettings& settings) : network(open_network(settings)) {
    network->subscribe(
        {[this](const std::string&) { ++received; },
         [this](const std::string&, bool was_connected) { noticed_death = noticed_death || was_connected; }});
  }

  bool reaches(Station& other, std::chrono::milliseconds patience) const {
    const int before = other.received;
    return eventually(
        [&] {
          network->send(other.network->address(), "hello");
          return other.received > before;
        },
        patience);
  }

  std::atomic<int> received = 0;
  std::atomic<bool> noticed_death = false;
  std::unique_ptr<Network> network;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(network, Rig)

BOOST_AUTO_TEST_CASE(only_peers_of_one_authority_meet) {
  make_certificates(folder / "ours");
  make_certificates(folder / "theirs");
  // It trusts our authority, so only our own check can turn it away.
  std::filesystem::copy_file(folder / "ours/ca.pem", folder / "ours.pem");
  std::ofstream{folder / "theirs/ca.pem", std::ios::app} << std::ifstream{folder / "ours.pem"}.rdbuf();
  Station node{{.tls_dir = folder / "ours"}};
  Station foreign{{.tls_dir = folder / "theirs"}};
  Station plain{{}};
  for (Station* stranger : {&foreign, &plain}) {
    BOOST_TEST(!stranger->reaches(node, 700ms));
    BOOST_TEST(!node.reaches(*stranger, 700ms));
  }
  Station peer{{.tls_dir = folder / "ours"}};
  BOOST_TEST(peer.reaches(node, 20s));
  BOOST_TEST(node.reaches(peer, 20s));
  node.network.reset();
  BOOST_TEST(eventually([&] { return peer.noticed_death.load(); }));
}

BOOST_AUTO_TEST_CASE(bad_addresses_and_certificates_are_named) {
  make_certificates(folder / "ours");
  make_certificates(folder / "mixed");
  BOOST_TEST(mentions(error_of([&] { make_certificates(folder / "ours"); }), {"exists"}));
  std::filesystem::copy_file(folder / "ours/ca.pem", folder / "mixed/ca.pem",
                             std::filesystem::copy_options::overwrite_existing);
  const Station first{{}};
  const std::vector<std::pair<millrace::NetworkSettings, std::string>> mistakes{
      {{.listen = "0.0.0.0:0"}, "needs certificates"},
      {{.listen = "127.0.0.1:99999"}, "not an address"},
      {{.listen = first.network->address()}, "in use"},
      {{.listen = "0.0.0.0:0", .tls_dir = folder / "ours"}, "--advertise"},
      {{.tls_dir = folder / "missing"}, "missing/ca.pem"},
      {{.tls_dir = folder / "mixed"}, "can't verify"}};
  for (const auto& mistake : mistakes)
    BOOST_TEST(mentions(error_of([&] { open_network(mistake.first); }), {mistake.second}));
  BOOST_TEST(open_network({.advertise = "localhost:7"})->address() == "localhost:7");
}

BOOST_AUTO_TEST_CASE(a_network_that_closes_at_once_leaves_no_socket_open) {
  const auto count_files = [] {
    return std::ranges::distance(std::filesystem::directory_iterator{"/proc/self/fd"});
  };
  open_network({});
  const auto before = count_files();
  for (int round = 0; round < 100; ++round) open_network({});
  BOOST_TEST(count_files() == before);
}

BOOST_AUTO_TEST_SUITE_END()
