#include <deque>

#include "millrace/app/http/server.hpp"
#include "tests/cluster/checks.hpp"
#include "tests/limits/sizes.hpp"
#include "tests/monitoring/client.hpp"

using namespace millrace::detail;
using namespace rig;
using namespace std::chrono_literals;
using std::string;

namespace {

string head_of_post(std::size_t body_bytes, const string& more = {}) {
  return "POST / HTTP/1.1\r\nConnection: close\r\n" + more + "Content-Length: " + std::to_string(body_bytes) +
         "\r\n\r\n";
}

string answer_to(const string& url, const string& request) {
  const Client client{url};
  client.send(request);
  return client.read();
}

/// A request for the node's health whose head has this size.
string probe(std::size_t bytes = 100) {
  const string start = "GET /health/live HTTP/1.1\r\nConnection: close\r\nX: ";
  return start + string(bytes - start.size() - 4, 'x') + "\r\n\r\n";
}

void take(const http::Request& /*request*/, const http::Respond& respond) { respond({.status = 202}); }

}  // namespace

BOOST_AUTO_TEST_SUITE(http_limits)

BOOST_FIXTURE_TEST_CASE(a_node_states_each_limit_and_goes_on_serving, Rig) {
  millrace::Settings serving = settings();
  serving.http.listen = "127.0.0.1:0";
  millrace::Node node{tally(id), serving};
  node.start();
  const string url = node.http_url();
  {
    std::deque<Client> idle;
    while (idle.size() < 256) idle.emplace_back(url);
    BOOST_TEST(mentions(answer_to(url, probe()), {" 503 ", "limit of 256 connections"}));
    idle.back().send(probe());
    BOOST_TEST(status_of(idle.back().read()) == 200);
  }
  BOOST_TEST(eventually([&] { return contains(answer_to(url, probe()), " 200 "); }));
  BOOST_TEST(status_of(answer_to(url, probe(16'384))) == 200);
  BOOST_TEST(mentions(answer_to(url, probe(16'500)), {" 431 ", "16384 bytes"}));
  BOOST_TEST(status_of(answer_to(url, head_of_post(1024) + string(1024, 'x'))) == 405);
  for (const std::size_t claimed : {std::size_t{1025}, mebibyte * mebibyte})
    BOOST_TEST(mentions(answer_to(url, head_of_post(claimed)), {" 413 ", "1024 bytes"}));
}

// With the largest body that the pipelines' source allows.
BOOST_AUTO_TEST_CASE(bodies_are_limited_together_too) {
  constexpr std::size_t body = 64 * mebibyte;
  const http::Server server{{.listen = "127.0.0.1:0", .limits = {.body_bytes = body}}, take};
  std::deque<Client> posting;
  while (posting.size() < 4) {
    posting.emplace_back(server.url()).send(head_of_post(body, "Expect: 100-continue\r\n"));
    BOOST_TEST(status_of(posting.back().read("\r\n\r\n")) == 100);
  }
  BOOST_TEST(mentions(answer_to(server.url(), head_of_post(1)), {" 503 ", "268435456 bytes"}));
  posting.back().send(string(body, 'x'));
  BOOST_TEST(status_of(posting.back().read()) == 202);
  BOOST_TEST(status_of(answer_to(server.url(), head_of_post(1) + "x")) == 202);
}

BOOST_AUTO_TEST_CASE(answers_that_are_not_taken_count_until_their_client_is_dropped) {
  const http::Server server{
      {.listen = "127.0.0.1:0", .limits = {.buffered_bytes = 48 * mebibyte, .client_timeout = 2s}},
      [](const http::Request&, const http::Respond& respond) {
        respond({.body = string(32 * mebibyte, 'x')});
      }};
  const auto status_for_another = [&] {
    const Client client{server.url()};
    client.send(probe());
    return status_of(client.read("\r\n"));
  };
  const Client stalled{server.url()};
  stalled.send(probe());
  BOOST_TEST(status_of(stalled.read("\r\n")) == 200);
  BOOST_TEST(status_for_another() == 503);
  const Client slow{server.url()};
  slow.send(head_of_post(10) + "12345");
  BOOST_TEST(mentions(slow.read(), {" 408 ", "over 2 s"}));
  BOOST_TEST(eventually([&] { return status_for_another() == 200; }));
}

BOOST_AUTO_TEST_SUITE_END()
