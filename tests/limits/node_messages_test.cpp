#include <sys/resource.h>

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>

#include "millrace/cluster/certificates.hpp"
#include "millrace/cluster/network.hpp"
#include "millrace/cluster/node_socket.hpp"
#include "millrace/proto/bytes.hpp"
#include "tests/cluster/checks.hpp"
#include "tests/limits/sizes.hpp"
#include "tests/monitoring/client.hpp"

using namespace millrace::detail;
using namespace rig;
using std::string;

namespace {

class Post {
 public:
  explicit Post(const millrace::NetworkSettings& settings = {})
      : network(open_network(settings, [this](millrace::Severity /*severity*/, std::string_view line) {
          const std::scoped_lock lock{mutex_};
          said_ += line;
        })) {
    network->subscribe({[this](const string& bytes) {
                          const std::scoped_lock frozen{freezer};
                          last_size = bytes.size();
                        },
                        [](const string& /*address*/, bool /*was_connected*/) {}});
  }
  Post(const Post&) = delete;
  Post& operator=(const Post&) = delete;
  ~Post() { network.reset(); }

  bool says(const string& text) {
    const std::scoped_lock lock{mutex_};
    return contains(said_, text);
  }

  bool reaches(Post& other) const {
    other.last_size = 0;
    return eventually([&] {
      network->send(other.network->address(), "hello");
      return other.last_size == 5;
    });
  }

  std::atomic<std::size_t> last_size = 0;
  /// While it is held, this node reads nothing.
  std::mutex freezer;
  std::unique_ptr<Network> network;

 private:
  std::mutex mutex_;
  string said_;
};

string greeting_and_size(std::size_t size) {
  string bytes{callers_greeting};
  millrace::append_big_endian(bytes, static_cast<std::uint32_t>(size));
  return bytes;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(node_messages, Rig)

BOOST_AUTO_TEST_CASE(the_largest_arrives_and_a_larger_one_is_dropped_alone) {
  make_certificates(folder / "tls");
  Post sender{{.tls_dir = folder / "tls"}};
  Post receiver{{.tls_dir = folder / "tls"}};
  // A node that runs needs the files no more.
  std::filesystem::remove_all(folder / "tls");
  BOOST_REQUIRE(sender.reaches(receiver));
  sender.network->send(receiver.network->address(), string(largest_node_message + 1, 'x'));
  BOOST_TEST(sender.says("over the limit of 64 MiB"));
  sender.network->send(receiver.network->address(), string(largest_node_message, 'x'));
  BOOST_TEST(eventually([&] { return receiver.last_size == largest_node_message; }));
}

BOOST_AUTO_TEST_CASE(a_connection_that_is_no_nodes_is_closed) {
  Post node;
  for (const string& bytes :
       {string{"GET / HTTP/1.1\r\n\r\n"}, string(32, '\xff'), greeting_and_size(UINT32_MAX)}) {
    const Client client{node.network->address()};
    client.send(bytes);
    BOOST_TEST(client.read().size() <= listeners_greeting.size() + 4);
  }
  BOOST_TEST(node.says("over the limit of 64 MiB"));
  BOOST_TEST(node.last_size == 0U);
  BOOST_TEST(Post{}.reaches(node));
}

BOOST_AUTO_TEST_CASE(claimed_sizes_take_no_memory_and_connections_are_limited) {
  // Both ends of each connection are in this process.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  Post node;
  std::deque<Client> clients;
  while (clients.size() < most_node_connections) {
    clients.emplace_back(node.network->address()).send(greeting_and_size(largest_node_message));
    BOOST_REQUIRE(clients.back().read(listeners_greeting).starts_with(listeners_greeting));
  }
  BOOST_TEST(Client{node.network->address()}.read() == "");
  BOOST_TEST(node.says("the limit is 512"));

  const string most(largest_node_message - 1, 'x');
  for (std::size_t i = 0; i <= largest_node_queue / largest_node_message; ++i) clients[i].send(most);
  BOOST_TEST(eventually([&] { return node.says("unfinished messages are over the limit of 320 MiB"); }));
  clients.clear();
  BOOST_TEST(Post{}.reaches(node));
}

BOOST_AUTO_TEST_CASE(the_queue_to_a_frozen_node_is_limited_and_holds_up_no_one) {
  Post frozen;
  Post other;
  std::optional<Post> sender{std::in_place};
  BOOST_REQUIRE(sender->reaches(frozen));
  const std::scoped_lock freeze{frozen.freezer};
  const auto send = [&](std::size_t mebibytes) {
    for (std::size_t i = 0; i < mebibytes; ++i)
      sender->network->send(frozen.network->address(), string(mebibyte, 'x'));
    BOOST_REQUIRE(sender->reaches(other));
  };
  send(largest_node_queue / mebibyte);
  BOOST_TEST(!sender->says("dropped"));
  for (int round = 0; round < 20; ++round) send(80);
  BOOST_TEST(sender->says("the limit of 320 MiB is waiting"));
  sender.reset();
}

BOOST_AUTO_TEST_SUITE_END()
