#include <arpa/inet.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <string>

#include "millrace/app/http/node_servers.hpp"
#include "millrace/cluster/peer_user.hpp"
#include "millrace/proto/errors.hpp"
#include "millrace/proto/files.hpp"
#include "tests/monitoring/client.hpp"

namespace {

using millrace::detail::check_peer_user;
using millrace::detail::Descriptor;
namespace http = millrace::detail::http;

Descriptor open_tcp_socket() { return {socket(AF_INET, SOCK_STREAM, 0), "open", "a socket"}; }

/// Both ends of a TCP connection on loopback.
struct LoopbackConnection {
  LoopbackConnection() {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    const Descriptor listener = open_tcp_socket();
    BOOST_REQUIRE(bind(listener.get(), generic, size) == 0);
    BOOST_REQUIRE(listen(listener.get(), 1) == 0);
    BOOST_REQUIRE(getsockname(listener.get(), generic, &size) == 0);
    BOOST_REQUIRE(connect(client.get(), generic, size) == 0);
    server = Descriptor{accept(listener.get(), nullptr, nullptr), "accept", "a connection"};
  }

  /// Whether the server trusts a client of `client_uid`, in a child process that has called `set_up`.
  bool is_trusted_in_child(uid_t client_uid, int (*set_up)()) const {
    BOOST_REQUIRE(fchown(client.get(), client_uid, -1) == 0);
    const pid_t child = fork();
    if (child == 0) _exit(set_up() != 0 ? 2 : static_cast<int>(!check_peer_user(server.get())));
    int status = 0;
    BOOST_REQUIRE(waitpid(child, &status, 0) == child);
    BOOST_REQUIRE(WIFEXITED(status) && WEXITSTATUS(status) != 2);
    return WEXITSTATUS(status) == 1;
  }

  Descriptor client = open_tcp_socket();
  Descriptor server;
};

boost::test_tools::assertion_result is_root_user(boost::unit_test::test_unit_id /*test*/) {
  return geteuid() == 0;
}

void respond_with_error(const http::Request& /*request*/, const http::Respond& respond) {
  respond(http::failure(503, "private-value"));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(http_access, *boost::unit_test::timeout(120))

BOOST_FIXTURE_TEST_CASE(only_the_same_user_and_root_are_trusted, LoopbackConnection,
                        *boost::unit_test::precondition(is_root_user)) {
  const auto drop_privileges = [] { return setuid(23456); };
  BOOST_TEST(is_trusted_in_child(23456, drop_privileges));
  BOOST_TEST(is_trusted_in_child(0, drop_privileges));
  BOOST_TEST(!is_trusted_in_child(23457, drop_privileges));
  // 65534 is the overflow uid, which identifies a user only where all users are mapped.
  BOOST_TEST(is_trusted_in_child(65534, [] { return setuid(65534); }));
  BOOST_TEST(!is_trusted_in_child(23457, [] { return unshare(CLONE_NEWUSER); }));
}

BOOST_FIXTURE_TEST_CASE(a_peer_is_trusted_only_while_its_socket_is_open, LoopbackConnection) {
  BOOST_TEST(!check_peer_user(server.get()).has_value());
  BOOST_TEST(!check_peer_user(client.get()).has_value());
  shutdown(client.get(), SHUT_WR);
  BOOST_TEST(!check_peer_user(server.get()).has_value());
  // The kernel may now report uid 0 for the client, which must not pass for root.
  client = Descriptor{};
  BOOST_TEST(check_peer_user(server.get()).value().is_closed);
}

BOOST_AUTO_TEST_CASE(the_metrics_path_gives_no_error_text) {
  const http::NodeServers servers{{.http = {.listen = "127.0.0.1:0"}}, {}, respond_with_error};
  const auto get_response = [&](const std::string& path) {
    const rig::Client client{servers.get_url()};
    client.send("GET " + path + " HTTP/1.1\r\nConnection: close\r\n\r\n");
    return client.read();
  };
  BOOST_TEST(get_response("/api/v1/status").contains("private-value"));
  const std::string metrics = get_response("/metrics");
  BOOST_TEST(rig::status_of(metrics) == 503);
  BOOST_TEST(!metrics.contains("private-value"));
}

BOOST_AUTO_TEST_CASE(the_two_tokens_must_differ) {
  const millrace::Settings settings{
      .http = {.listen = "127.0.0.1:0", .token = "same", .metrics_token = "same"}};
  BOOST_CHECK_THROW((http::NodeServers{settings, {}, respond_with_error}), millrace::SetupError);
}

BOOST_AUTO_TEST_SUITE_END()
