#include "millrace/actors/operators/subscriptions.hpp"

namespace millrace::detail {

Subscriptions::Subscriptions(Store& store, SpaceTag first_tag)
    : pairs_(store, first_tag, DefaultSerde<bool>{}),
      counts_(store, first_tag + 1, DefaultSerde<std::int64_t>{}) {}

void Subscriptions::set(std::string_view foreign_key, std::string_view subscriber, bool subscribed) {
  pair_key_.clear();
  append_nullable(pair_key_, foreign_key);
  auto& pair = pairs_.load(pair_key_.append(subscriber));
  if (pair.value.has_value() == subscribed) return;
  pair.value = subscribed ? std::optional{true} : std::nullopt;
  pairs_.changed(pair);

  auto& count = counts_.load(foreign_key);
  count.value = count.value.value_or(0) + (subscribed ? 1 : -1);
  if (count.value == 0) count.value.reset();
  counts_.changed(count);
}

void Subscriptions::for_each_subscriber(std::string_view foreign_key,
                                        const std::function<void(std::string_view)>& visit) {
  if (!counts_.load(foreign_key).value) return;
  std::string prefix;
  append_nullable(prefix, foreign_key);
  pairs_.scan({.prefix = prefix}, [&](std::string_view pair, bool /*subscribed*/, Timestamp /*time*/) {
    visit(pair.substr(prefix.size()));
    return true;
  });
}

}  // namespace millrace::detail
