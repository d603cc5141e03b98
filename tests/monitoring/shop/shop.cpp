// The application that the monitoring tests watch. Its records are CUSTOMER:AMOUNT@TIME, with the time
// optional. An amount that is no number fails. SHOP_CHECK_MICROS slows one operator down, and SHOP_BRANCHES
// adds more stages.
#include <boost/describe.hpp>
#include <cstdlib>
#include <millrace/millrace.hpp>
#include <millrace/proto/json.hpp>
#include <thread>

namespace shop {

struct Account {
  std::int64_t orders = 0;
  std::int64_t spent = 0;
};
BOOST_DESCRIBE_STRUCT(Account, (), (orders, spent))

}  // namespace shop

namespace {

using namespace std::chrono_literals;
using Text = millrace::Stream<std::string, std::string>;

int setting(const char* name) {
  const char* const text = std::getenv(name);
  return text == nullptr ? 0 : std::stoi(text);
}

millrace::Timestamp time_of(const millrace::Record<std::string, std::string>& record) {
  const std::size_t at = record.value.value_or("").rfind('@');
  return at == std::string::npos ? record.timestamp : std::stoll(record.value->substr(at + 1));
}

std::int64_t amount_of(const std::string& order) {
  if (order.empty() || std::isdigit(static_cast<unsigned char>(order.front())) == 0)
    throw std::runtime_error{"not an amount: " + order};
  return std::stoll(order);
}

Text pass(const Text& stream, const std::string& name) {
  return stream.filter([](const std::string& value) { return !value.empty(); }).named(name);
}

void add_branch(const Text& orders, const std::string& name) {
  const Text shuffled = pass(orders.repartition(name), name + "-clean");
  Text longer = shuffled;
  for (const char* step : {"-parse", "-score", "-round"}) longer = pass(longer, name + step);
  pass(longer.merge(pass(shuffled, name + "-sample")), name + "-format").to(name);
}

}  // namespace

int main(int argc, char** argv) {
  const millrace::metrics::Counter checked{"shop_checked_orders_total",
                                           "Orders that were checked.\nAll of them \\o/"};
  const millrace::metrics::Histogram amounts{"shop_order_euros", "Orders' amounts.", {10, 100}};
  millrace::metrics::Gauge{"shop_open", "1 while it is open.", {{"branch", "\"north\"\n\\"}}}.set(1);

  millrace::Topology topology{"shop"};
  const Text orders = topology.stream<std::string, std::string>("orders", {.timestamp = time_of});
  const auto check =
      [=, delay = std::chrono::microseconds{setting("SHOP_CHECK_MICROS")}](const std::string& order) {
        std::this_thread::sleep_for(delay);
        checked.add();
        amounts.observe(static_cast<double>(amount_of(order)));
        return true;
      };
  const Text sound = pass(orders, "drop-empty").filter(check).named("fraud-check");
  sound.to("checked-orders");
  const auto customers = sound.repartition("by-customer").group_by_key();
  customers.aggregate(
      shop::Account{},
      [](const std::string& order, shop::Account account) {
        return shop::Account{account.orders + 1, account.spent + amount_of(order)};
      },
      "accounts");
  customers.windowed_by(millrace::TumblingWindows{.size = 1s, .grace = 24h}).count("per-second");
  customers.windowed_by(millrace::SessionWindows{.gap = 2s, .grace = 24h}).count("visits");
  topology.table<std::string, std::string>("prices", {.timestamp = time_of}).versioned(24h, "price-history");
  topology.global_table<std::string, std::string>("regions");
  for (int branch = 1; branch <= setting("SHOP_BRANCHES"); ++branch)
    add_branch(sound, "report-" + std::to_string(branch));
  return millrace::run(topology, argc, argv);
}
