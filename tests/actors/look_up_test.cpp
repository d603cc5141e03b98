#include "examples/look_up.hpp"

#include <httplib.h>

#include <atomic>

#include "tests/cluster/rig/rig.hpp"
#include "tests/engine/text.hpp"

using namespace millrace;
using namespace std::chrono_literals;

namespace {

/// Takes 20 ms, knows every customer but "c0", and fails the first request for each.
class CustomerService {
 public:
  CustomerService() {
    server_.new_task_queue = [] { return new httplib::ThreadPool{80}; };
    server_.set_keep_alive_max_count(1);
    server_.Get("/customers/(.*)", [this](const httplib::Request& request, httplib::Response& response) {
      const Text customer = request.matches[1];
      response.status = begin(customer) ? 503 : customer == "c0" ? 404 : 200;
      response.body = "Name of " + customer;
      std::this_thread::sleep_for(20ms);
      --running_;
    });
    url = "http://127.0.0.1:" + std::to_string(server_.bind_to_any_port("127.0.0.1")) + "/customers";
    thread_ = std::jthread{[this] { server_.listen_after_bind(); }};
    BOOST_REQUIRE(rig::eventually([this] { return server_.is_running(); }));
  }
  ~CustomerService() { server_.stop(); }

  Text url;
  std::atomic<int> most_at_once = 0;

 private:
  /// Whether it is the customer's first request.
  bool begin(const Text& customer) {
    const std::scoped_lock lock{mutex_};
    most_at_once = std::max(most_at_once.load(), ++running_);
    return seen_.insert(customer).second;
  }

  std::mutex mutex_;
  std::set<Text> seen_;
  std::atomic<int> running_ = 0;
  httplib::Server server_;
  std::jthread thread_;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(look_up)

BOOST_AUTO_TEST_CASE(the_driver_waits_for_the_service) {
  const CustomerService service;
  HttpClient http;
  TestDriver driver{look_up_topology(http, service.url)};
  write(driver, "orders", "c 1", "tea");
  check_lines(lines_of(driver, "named-orders"), {});
  driver.advance(20ms);
  check_lines(lines_of(driver, "named-orders"), {"c 1=tea for Name of c 1"});
}

BOOST_AUTO_TEST_CASE(a_node_enriches_every_order_in_order) {
  const CustomerService service;
  HttpClient http;
  rig::Rig rig;
  Settings settings = rig.settings();
  settings.partitions = 1;
  Lines heard;
  Node node{look_up_topology(http, service.url), settings};
  node.subscribe<Text, Text>("named-orders", [&](const auto& record) { heard.push_back(*record.value); });
  node.start();

  std::vector<Record<Text, Text>> orders;
  Lines expected;
  for (int number = 0; number < 100; ++number) {
    const auto& order = orders.emplace_back("c" + std::to_string(number % 7), std::to_string(number));
    expected.push_back(*order.value +
                       (order.key == "c0" ? " for an unknown customer" : " for Name of " + *order.key));
  }
  node.write_all("orders", orders);
  node.wait_until_idle();
  check_lines(heard, expected);
  BOOST_TEST(service.most_at_once > 1);
}

BOOST_AUTO_TEST_SUITE_END()
