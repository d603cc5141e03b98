#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "millrace/state/key_value_space.hpp"

namespace millrace::detail {

/// For each foreign key, the keys of the rows that refer to it. One row per pair, so that a change costs the
/// same however many subscribers there are.
class Subscriptions {
 public:
  /// Takes two space tags, from `first_tag`.
  Subscriptions(Store& store, SpaceTag first_tag);

  void set(std::string_view foreign_key, std::string_view subscriber, bool subscribed);
  void for_each_subscriber(std::string_view foreign_key, const std::function<void(std::string_view)>& visit);

 private:
  KeyValueSpace<bool> pairs_;
  /// Spares a row that has no subscriber the scan.
  KeyValueSpace<std::int64_t> counts_;
  std::string pair_key_;
};

}  // namespace millrace::detail
