// The operator that docs/adding-an-operator.md builds.
#include <millrace/actors/operators/key_bytes.hpp>
#include <millrace/actors/operators/unary.hpp>
#include <millrace/runtime/dsl/graph_builder.hpp>
#include <millrace/state/key_value_space.hpp>

#include "tests/engine/text.hpp"

namespace millrace::detail {
namespace {

/// Passes on the first record of each key.
template <class K, class V>
class FirstOfKey final : public Unary<FirstOfKey<K, V>, K, V> {
 public:
  FirstOfKey(OperatorContext& context, Serde<K> key_serde)
      : FirstOfKey::Unary(context),
        key_bytes_(std::move(key_serde)),
        seen_(context.store(), main_space, DefaultSerde<bool>{}),
        out_(context) {}

  void handle(Item<K, V>& item) {
    if (!this->has_key(item)) return;
    auto& row = seen_.load(key_bytes_(*item.key));
    if (row.value) return;
    row.value = true;
    seen_.changed(row);
    out_.emit(std::move(item));
  }

 private:
  KeyBytes<K> key_bytes_;
  KeyValueSpace<bool> seen_;
  Outlet<K, V> out_;
};

template <class K, class V>
Stream<K, V> first_of_key(const Stream<K, V>& stream, const std::string& name) {
  const OutputHandle keyed = repartition_if_rekeyed(stream.get_handle(), get_record_type<K, V>(), name, {});
  const AnySerde keys = serde_type<K>.resolve(name, keyed.key_serde);
  const OperatorSupplier<AnySerde> supplier = OperatorType<FirstOfKey<K, V>>{};
  OutputHandle firsts = add_stateful_operator(
      keyed, {.kind = "first_of_key", .make = supplier.bind(keys), .needs_every_update = true},
      {.name = name, .format = "the keys seen, " + keys.format()});
  firsts.value_serde = keyed.value_serde;
  return Stream<K, V>{firsts};
}

}  // namespace
}  // namespace millrace::detail

BOOST_AUTO_TEST_CASE(a_new_operator_gets_its_repartition_and_its_restore) {
  millrace::Topology topology{"firsts"};
  const auto by_value = topology.stream<Text, Text>("in").select_key([](const Text& value) { return value; });
  millrace::detail::first_of_key(by_value, "seen").to("out");
  millrace::TestDriver driver{topology, {.partitions = 3}};
  write(driver, "in", "1", "a");
  check_lines(lines_of(driver, "out"), {"a=a"});
  driver.restart(false);
  write(driver, "in", "2", "a");
  write(driver, "in", "3", "b");
  check_lines(lines_of(driver, "out"), {"b=b"});
}
