#include <cstdint>
#include <functional>
#include <millrace/millrace.hpp>
#include <millrace/proto/json.hpp>
#include <string>
#include <utility>

/// A row of the table `orders`, as the `sqlite` source sends it.
struct Order {
  std::string customer;
  std::int64_t amount = 0;
};
BOOST_DESCRIBE_STRUCT(Order, (), (customer, amount))

/// Sums the orders of each customer. docs/pipelines.md puts it between two SQLite tables.
int main(int argc, char** argv) {
  millrace::Topology topology{"order-totals"};
  topology.stream<std::string, Order>("orders")
      .map([](const Order& order) { return std::pair{order.customer, order.amount}; })
      .group_by_key()
      .reduce(millrace::commutative(std::plus<>{}), "totals")
      .to("customer-totals");
  return millrace::run(topology, argc, argv);
}
