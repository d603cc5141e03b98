#include "millrace/app/http/server.hpp"

#include <array>
#include <boost/test/unit_test.hpp>
#include <future>

#include "millrace/proto/errors.hpp"
#include "tests/monitoring/client.hpp"

namespace {

using namespace millrace::detail::http;
using namespace std::chrono_literals;
using rig::Client;
using rig::status_of;

void echo(const Request& request, const Respond& respond) {
  if (request.path == "/throw") throw std::runtime_error{"it broke"};
  if (request.path == "/ignore") return;
  respond({.body = "<" + request.path + "|" + std::string{request.parameter("q").value_or("")} + "|" +
                   request.body + ">"});
}

std::string ask(const Server& server, const std::string& line, const std::string& rest = "\r\n") {
  const Client client{server.url()};
  client.send(line + " HTTP/1.1\r\nConnection: close\r\n" + rest);
  return client.read();
}

constexpr const char* loopback = "127.0.0.1:0";

}  // namespace

BOOST_AUTO_TEST_SUITE(http_server, *boost::unit_test::timeout(120))

BOOST_AUTO_TEST_CASE(decodes_targets_and_bodies) {
  const Server server{{.listen = loopback}, echo};
  BOOST_TEST(ask(server, "GET /a%20b+c?q=x+y%26%00z").ends_with(std::string_view{"</a b+c|x y&\0z|>", 16}));
  BOOST_TEST(ask(server, "POST /", "content-LENGTH: 2\r\n\r\nhi").ends_with("|hi>"));
  BOOST_TEST(ask(server, "POST /", "Transfer-Encoding: chunked\r\n\r\n1\r\nh\r\n1\r\ni\r\n0\r\n\r\n")
                 .ends_with("|hi>"));
  BOOST_TEST(ask(server, "HEAD /").ends_with("Content-Length: 5\r\n\r\n"));
  for (const char* bad : {"GET /%4", "GET /?q=%zz", "GET /?q=1&q=2", "nonsense"})
    BOOST_TEST(status_of(ask(server, bad)) == 400);
  BOOST_TEST(ask(server, "GET /throw").ends_with(R"({"error":"it broke"})"));
}

BOOST_AUTO_TEST_CASE(keeps_a_connection_for_requests_in_any_pieces) {
  const Server server{{.listen = loopback}, echo};
  const Client client{server.url()};
  client.send("GET /1 HTTP/1.1\r\n\r\nGET /2 HTTP/1.1\r\n\r\nPOST /3 HT");
  const std::string both = client.read("</2||>");
  BOOST_TEST(both.find("</1||>") < both.find("</2||>"));
  client.send("TP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n");
  BOOST_TEST(status_of(client.read("\r\n\r\n")) == 100);
  client.send("hi");
  BOOST_TEST(client.read(">").ends_with("</3||hi>"));
}

BOOST_AUTO_TEST_CASE(answers_later_from_another_thread_and_only_once) {
  std::promise<Respond> asked;
  Respond respond;
  {
    const Server server{{.listen = loopback},
                        [&](const Request&, Respond later) { asked.set_value(std::move(later)); }};
    const Client client{server.url()};
    client.send("GET / HTTP/1.1\r\nConnection: close\r\n\r\n");
    respond = asked.get_future().get();
    respond({.body = "first"});
    respond({.body = "second"});
    BOOST_TEST(client.read().ends_with("first"));
  }
  respond({.body = "after the end"});
}

BOOST_AUTO_TEST_CASE(refuses_what_is_past_its_limits) {
  const Server server{{.listen = loopback, .limits = {.body_bytes = 4, .header_bytes = 200}}, echo};
  BOOST_TEST(status_of(ask(server, "POST /", "Content-Length: 4\r\n\r\n1234")) == 200);
  BOOST_TEST(status_of(ask(server, "POST /", "Content-Length: 5\r\n\r\n")) == 413);
  BOOST_TEST(status_of(ask(server, "POST /", "Transfer-Encoding: chunked\r\n\r\n3\r\n123\r\n3\r\n123\r\n")) ==
             413);
  BOOST_TEST(status_of(ask(server, "POST /",
                           "Transfer-Encoding: chunked\r\n\r\n1;" + std::string(300, 'x'))) == 431);
  BOOST_TEST(status_of(ask(server, "GET /", "X: " + std::string(300, 'x'))) == 431);

  const Server small{{.listen = loopback, .limits = {.connections = 2}}, echo};
  const std::array<Client, 3> clients{Client{small.url()}, Client{small.url()}, Client{small.url()}};
  BOOST_TEST(status_of(clients.back().read()) == 503);
}

BOOST_AUTO_TEST_CASE(gives_up_on_slow_clients_and_handlers) {
  const Server server{{.listen = loopback, .limits = {.client_timeout = 2s, .answer_timeout = 1s}}, echo};
  const Client slow{server.url()};
  slow.send("GET / HT");
  BOOST_TEST(status_of(ask(server, "GET /ignore")) == 504);
  BOOST_TEST(status_of(slow.read()) == 408);
}

BOOST_AUTO_TEST_CASE(keeps_other_sites_out) {
  const Server server{{.listen = loopback, .allowed_hosts = {"Node.test"}}, echo};
  const auto status_with = [&](const std::string& headers) {
    return status_of(ask(server, "GET /", headers + "\r\n\r\n"));
  };
  for (const char* ours : {"Host: localhost:1", "Host: 127.0.0.1", "Host: [::1]:1", "Host: node.TEST:1",
                           "Host: localhost:1\r\nOrigin: http://localhost:1", "Sec-Fetch-Site: same-origin"})
    BOOST_TEST(status_with(ours) == 200, ours);
  for (const char* other :
       {"Host: other.test", "Host: 127.0.0.1.other.test", "Host: localhost:1\r\nOrigin: null",
        "Host: localhost:1\r\nOrigin: http://localhost:2", "Sec-Fetch-Site: cross-site",
        "Sec-Fetch-Site: same-site"})
    BOOST_TEST(status_with(other) == 403, other);
}

BOOST_AUTO_TEST_CASE(needs_its_token) {
  const Server server{
      {.listen = loopback, .token = "secret", .is_public = [](auto path) { return path == "/open"; }}, echo};
  BOOST_TEST(status_of(ask(server, "GET /open")) == 200);
  BOOST_TEST(status_of(ask(server, "GET /")) == 401);
  BOOST_TEST(status_of(ask(server, "GET /", "Authorization: Bearer secreT\r\n\r\n")) == 401);
  BOOST_TEST(status_of(ask(server, "GET /", "Host: any.test\r\nAuthorization: bearer secret\r\n\r\n")) ==
             200);
}

BOOST_AUTO_TEST_CASE(says_why_it_cannot_listen) {
  const Server first{{.listen = loopback}, echo};
  const auto fails_with = [](const Options& options, std::string_view cause) {
    BOOST_CHECK_EXCEPTION((Server{options, echo}), millrace::SetupError, [&](const std::exception& error) {
      return std::string_view{error.what()}.contains(cause);
    });
  };
  fails_with({.listen = first.url().substr(std::string_view{"http://"}.size())}, "in use");
  fails_with({.listen = "0.0.0.0:0"}, "needs a token");
  fails_with({.listen = loopback, .certificate_file = "missing.pem", .key_file = "missing.key"},
             "missing.pem");
}

BOOST_AUTO_TEST_SUITE_END()
