#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "millrace/runtime/dsl/plan.hpp"
#include "tests/simulation/world/chaos.hpp"

namespace simulation {

/// What is the same in every run, of one key's records in an output topic.
enum class Promise : std::uint8_t {
  /// Their values, timestamps and order.
  sequence,
  values_in_any_order,
  last_value,
};

struct Steps;

/// A topology whose results are determined, if its input is written in the order of its timestamps. Every job
/// also copies the topic `in` to `copy`, and counts each of its keys in the store and topic `seen`.
struct Job {
  std::string name;
  void (*build)(Steps& steps);
  std::vector<std::string> inputs;
  std::map<std::string, Promise> outputs;
};

namespace jobs {

extern const Job counts;
extern const Job joins;
/// It looks keys up in the global table of `GlobalTopic`.
extern const Job global_join;
extern const Job windows;
/// Windows behind two repartitions, `first` and `windows`.
extern const Job far_windows;
/// Its windows close after a silence of 10 s, so its results are determined only while there is none.
extern const Job idle_windows;
/// Those that seeds choose from.
extern const std::array<const Job*, 6> determined;

}  // namespace jobs

/// `on_record` is called for each record of `in`.
std::shared_ptr<const millrace::detail::Plan> plan_of(const Job& job, const std::function<void()>& on_record,
                                                      bool keep_every_update);

/// Key and value are written as text. The key's remainder is the partition.
struct Input {
  std::string topic;
  std::int32_t key = 0;
  std::int32_t value = 0;
  millrace::Timestamp timestamp = 0;
};

inline constexpr std::int32_t distinct_keys = 12;

/// Values count up from 0, and timestamps rise by up to 20 ms a record.
std::vector<Input> make_input(const Job& job, std::int32_t records, Chaos& chaos);

}  // namespace simulation
