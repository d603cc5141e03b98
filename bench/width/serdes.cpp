// Serdes. An order has one line in the small input, and many in the others.
#include <millrace/proto/schema_registry.hpp>

#include "job.hpp"
#include "order.pb.h"

namespace width {
namespace {

using Time = std::chrono::sys_time<std::chrono::milliseconds>;

struct Line {
  std::string product;
  std::int32_t quantity = 0;
  double price = 0;

  bool operator==(const Line&) const = default;
};
BOOST_DESCRIBE_STRUCT(Line, (), (product, quantity, price))

struct Order {
  Number id = 0;
  std::string customer;
  Time placed;
  std::vector<Line> lines;

  bool operator==(const Order&) const = default;
};
BOOST_DESCRIBE_STRUCT(Order, (), (id, customer, placed, lines))

Number lines_in(Size size) { return std::max<Number>(1, size.keys / 1000); }

Order order_of(Size size) {
  Order order{123'456, "A customer with a long name", Time{1'700'000'000'123ms}, {}};
  for (std::int32_t line = 0; line < lines_in(size); ++line)
    order.lines.push_back({key_of(line), line + 1, 19.99 + line});
  return order;
}

wire::Order message_of(Size size) {
  const Order order = order_of(size);
  wire::Order message;
  message.set_id(order.id);
  message.set_customer(order.customer);
  message.set_placed(order.placed.time_since_epoch().count());
  for (const Line& line : order.lines) {
    wire::Line& added = *message.add_lines();
    added.set_product(line.product);
    added.set_quantity(line.quantity);
    added.set_price(line.price);
  }
  return message;
}

bool operator==(const wire::Order& left, const wire::Order& right) {
  return left.SerializeAsString() == right.SerializeAsString();
}

enum class Place : std::uint8_t { topic, store };

template <class T>
Cost time_serde(millrace::Serde<T> serde, Place place, const T& value, Number calls, Number units,
                bool reads) {
  millrace::Topology topology{"width"};
  topology.stream<Key, Number>("left");
  const millrace::TestDriver registry{topology};
  if (place == Place::topic) serde = serde.on_topic(registry.topic_use("left"));
  std::string bytes;
  serde.write(value, bytes);
  std::optional<T> read = serde.read(bytes);
  const Cost cost = cost_of(calls * units, [&] {
    for (Number call = 0; call < calls; ++call) {
      if (reads) {
        serde.read_nullable(bytes, read);
      } else {
        bytes.clear();
        serde.write(value, bytes);
      }
    }
  });
  check(*read == value && serde.read(bytes) == value, "the value did not come back");
  return cost;
}

template <class T>
void add_serde(Cases& cases, const std::string& name, const millrace::Serde<T>& serde, T (*make)(Size),
               Place place = Place::topic) {
  constexpr bool has_lines = std::same_as<T, Order> || std::same_as<T, wire::Order>;
  for (const bool reads : {false, true}) {
    const auto run = [=](Size size) {
      const Number units = has_lines ? lines_in(size) : 1;
      return time_serde(serde, place, make(size), size.records / units, units, reads);
    };
    cases.push_back({"serde: " + name + (reads ? ", read" : ", write"), has_lines ? "line" : "value", run});
  }
}

}  // namespace

void add_serde_cases(Cases& cases) {
  add_serde<Number>(cases, "integer", millrace::DefaultSerde<Number>{}, [](Size size) { return size.keys; });
  add_serde<std::string>(cases, "string", millrace::DefaultSerde<std::string>{},
                         [](Size size) { return std::string(20 * lines_in(size), 'x'); });
  add_serde<Order>(cases, "struct in a store", millrace::JsonSerde<Order>{}, order_of, Place::store);
  add_serde<Order>(cases, "JSON", millrace::JsonSerde<Order>{}, order_of);
  add_serde<Order>(cases, "Avro", millrace::AvroSerde<Order>{}, order_of);
  add_serde<wire::Order>(cases, "Protobuf", millrace::DefaultSerde<wire::Order>{}, message_of);
  add_serde<Order>(cases, "registry JSON", millrace::RegistryJsonSerde<Order>{}, order_of);
  add_serde<Order>(cases, "registry Avro", millrace::RegistryAvroSerde<Order>{}, order_of);
  add_serde<wire::Order>(cases, "registry Protobuf", millrace::RegistryProtobufSerde<wire::Order>{},
                         message_of);
}

}  // namespace width
