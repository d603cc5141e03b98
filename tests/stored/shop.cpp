#include "tests/stored/shop.hpp"

#include <fmt/format.h>

#include <boost/describe.hpp>

#include "millrace/millrace.hpp"
#include "millrace/proto/json.hpp"

namespace rig {
namespace {

using namespace millrace;
using namespace std::chrono_literals;
using std::string;
using TextStream = Stream<string, string>;

struct Basket {
  std::int64_t count = 0;
  std::vector<string> items{};
};
BOOST_DESCRIBE_STRUCT(Basket, (), (count, items))

string text(const string& given) { return given; }
string text(std::int64_t number) { return std::to_string(number); }
string text(const Basket& basket) { return fmt::format("{}:{}", basket.count, fmt::join(basket.items, "")); }
string text(const Windowed<string>& key) { return fmt::format("{}@{}-{}", key.key, key.start, key.end); }
template <class T>
string text(const std::optional<T>& value) {
  return value ? text(*value) : "null";
}

template <class K, class V>
void report(const string& step, const Stream<K, V>& results) {
  results
      .map([step](const K& key, const std::optional<V>& value) {
        return std::pair{step, text(key) + " " + text(value)};
      })
      .to("out");
}

string both(const string& left, const std::optional<string>& right) { return left + "+" + text(right); }

/// Tells what each of its stores held for the key, before it writes to them all.
struct Keeper {
  using Context = ProcessorContext<string, string>;

  static void init(Context& context) {
    context.schedule(10s, TimeKind::stream,
                     [&context](Timestamp now) { context.forward("tick", text(now)); });
  }

  void process(const Record<string, string>& record, Context& context) const {
    const string& key = *record.key;
    const auto version = context.store(versions).get(key, 1500);
    context.forward(
        key, fmt::format("{} {} {} {}", text(context.store(rows).get(key)),
                         text(context.store(windows).get(key, 1000)),
                         text(context.store(sessions).get(key, 0, 2000)), version ? version->value : "null"));
    context.store(rows).put(key, record.value);
    context.store(windows).put(key, record.timestamp, record.value);
    context.store(sessions).put(key, 0, record.timestamp, record.value);
    context.store(versions).put(key, record.value, record.timestamp);
    context.set_timer(TimeKind::stream, 20s);
  }

  void on_timer(const KeyTimer<string>& timer, Context& context) const {
    context.forward(timer.key, "is silent, and has " + text(context.store(rows).get(timer.key)));
  }

  KeyValueHandle<string, string> rows;
  WindowHandle<string, string> windows;
  SessionHandle<string, string> sessions;
  VersionedHandle<string, string> versions;
};

void add_processor(Topology& topology, const TextStream& orders) {
  const Keeper keeper{topology.key_value_store<string, string>("kept-rows", {.time_to_live = 10s}),
                      topology.window_store<string, string>("kept-windows", 1s, 1h),
                      topology.session_store<string, string>("kept-sessions", 1h),
                      topology.versioned_store<string, string>("kept-versions", 1h)};
  report<string, string>("kept", orders.process<string, string>(keeper, keeper.rows, keeper.windows,
                                                                keeper.sessions, keeper.versions));
}

void add_aggregates(const TextStream& orders) {
  const auto add = [](const string& item, Basket& basket) {
    ++basket.count;
    basket.items.push_back(item);
  };
  const auto by_key = orders.group_by_key();
  report("baskets", by_key.aggregate(Basket{}, add, "baskets").to_stream());
  report("windows", by_key.windowed_by(TumblingWindows{10s, 0s})
                        .count("windows")
                        .suppress(UntilWindowCloses{}, "finals")
                        .to_stream());
  report("sessions", by_key.windowed_by(SessionWindows{5s, 0s}).count("sessions").to_stream());
  report("recent", orders.to_table().expire_after(30s, "recent").to_stream());
}

void add_joins(Topology& topology, const TextStream& orders) {
  const auto rates = topology.table<string, string>("rates");
  const auto owners = topology.table<string, string>("owners");
  const auto itself = [](const string& value) { return value; };
  report<string, string>("paid", orders.left_join(topology.stream<string, string>("payments"), both,
                                                  {.before = 5s, .after = 5s, .grace = 0s}, "paid"));
  report("rated", orders.join(rates.versioned(1h, "versions"), both, "rated", {.grace = 5s}));
  report("latest", orders.to_table().join(rates, both, "latest").to_stream());
  report("owned", owners.foreign_key_join(rates, itself, both, "owned").to_stream());
  report("owners", owners.group_by(itself).count("owners-by-key").to_stream());
  report("named", orders.join(
                      topology.global_table<string, string>("names"),
                      [](const string& key, const string& /*item*/) { return key; }, both));
}

void add_words(Topology& topology, const std::shared_ptr<Mischief>& mischief) {
  const auto pack = [mischief](const string& word) {
    if (mischief->rejects_words) throw std::runtime_error{"rejected"};
    return Basket{1, {word}};
  };
  const auto unpack = [mischief](const Basket& basket) {
    if (mischief->halts_behind_repartition) throw SetupError{"held back"};
    return text(basket);
  };
  report("words",
         topology.stream<string, string>("words").map_values(pack).repartition("words").map_values(unpack));
}

}  // namespace

Topology shop(const std::shared_ptr<Mischief>& mischief) {
  Topology topology{"shop"};
  const TextStream orders = topology.stream<string, string>("orders");
  add_aggregates(orders);
  add_joins(topology, orders);
  add_processor(topology, orders);
  add_words(topology, mischief);
  return topology;
}

}  // namespace rig
