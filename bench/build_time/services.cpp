// Three small services in one translation unit, as a user would write them. Only its compile time is
// measured.
#include <chrono>
#include <cstdint>
#include <millrace/millrace.hpp>
#include <millrace/proto/json.hpp>
#include <optional>
#include <string>
#include <vector>

using namespace std::chrono_literals;

struct Order {
  std::string customer_id;
  std::vector<std::string> products;
  double amount = 0;
};
BOOST_DESCRIBE_STRUCT(Order, (), (customer_id, products, amount))

struct Customer {
  std::string name;
  std::string region_id;
};
BOOST_DESCRIBE_STRUCT(Customer, (), (name, region_id))

struct Region {
  std::string country;
};
BOOST_DESCRIBE_STRUCT(Region, (), (country))

struct Sale {
  std::string country;
  double amount = 0;
};
BOOST_DESCRIBE_STRUCT(Sale, (), (country, amount))

struct Revenue {
  std::int64_t sale_count = 0;
  double amount = 0;
};
BOOST_DESCRIBE_STRUCT(Revenue, (), (sale_count, amount))

struct Payment {
  std::string card;
  double amount = 0;
};
BOOST_DESCRIBE_STRUCT(Payment, (), (card, amount))

/// A foreign-key join, a stream-table join and a windowed aggregate with final results.
millrace::Topology make_revenue_topology() {
  millrace::Topology topology{"revenue"};
  const auto customer_regions =
      topology.table<std::string, Customer>("customers")
          .foreign_key_join(
              topology.table<std::string, Region>("regions"),
              [](const Customer& customer) { return customer.region_id; },
              [](const Customer& /*customer*/, const Region& region) { return region; });
  topology.stream<std::string, Order>("orders")
      .filter([](const Order& order) { return order.amount > 0; })
      .select_key([](const Order& order) { return order.customer_id; })
      .join(customer_regions,
            [](const Order& order, const Region& region) { return Sale{region.country, order.amount}; })
      .group_by([](const Sale& sale) { return sale.country; })
      .windowed_by(millrace::TumblingWindows{.size = 1h, .grace = 5min})
      .aggregate(
          Revenue{},
          [](const Sale& sale, Revenue& revenue) {
            ++revenue.sale_count;
            revenue.amount += sale.amount;
          },
          "revenue")
      .suppress(millrace::UntilWindowCloses{})
      .to("hourly-revenue");
  return topology;
}

/// A stream-stream join and a count.
millrace::Topology make_payment_topology() {
  millrace::Topology topology{"payments"};
  const auto orders = topology.stream<std::string, Order>("orders");
  const auto get_unpaid_order = [](const Order& order, const std::optional<Payment>& payment) {
    return payment ? std::nullopt : std::optional{order};
  };
  orders
      .left_join(topology.stream<std::string, Payment>("payments"), get_unpaid_order,
                 {.after = 5min, .grace = 30s})
      .filter([](const std::optional<Order>& order) { return order.has_value(); })
      .to("unpaid-orders");
  orders.flat_map_values([](const Order& order) { return order.products; })
      .group_by([](const std::string& product) { return product; })
      .count("product-counts")
      .to("product-counts");
  return topology;
}

/// A processor with a store, and a session window.
millrace::Topology make_fraud_topology() {
  using Context = millrace::ProcessorContext<std::string, Payment>;
  millrace::Topology topology{"fraud"};
  const auto seen = topology.key_value_store<std::string, Payment>("seen", {.time_to_live = 1h});
  const auto drop_duplicate = [seen](const millrace::Record<std::string, Payment>& record, Context& context) {
    if (!record.key || !record.value || context.store(seen).contains(*record.key)) return;
    context.store(seen).put(*record.key, record.value);
    context.forward(record.value->card, record.value);
  };
  topology.stream<std::string, Payment>("payments")
      .process<std::string, Payment>(drop_duplicate, seen)
      .group_by_key()
      .windowed_by(millrace::SessionWindows{.gap = 1min, .grace = 10s})
      .count("bursts")
      .filter([](std::int64_t payment_count) { return payment_count > 5; })
      .to("alerts");
  return topology;
}
