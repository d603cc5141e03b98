#include "millrace/runtime/task/senders.hpp"

#include <boost/test/unit_test.hpp>
#include <random>

using namespace millrace;
using namespace millrace::detail;

namespace {

constexpr std::int32_t sender_count = 7;

/// The senders read "wide", and the first two also "narrow".
Layout two_inputs() {
  auto plan = std::make_shared<Plan>();
  plan->stages.emplace_back().name = "up";
  plan->nodes.emplace_back().role = Role::source;
  Layout layout;
  layout.plan = plan;
  layout.stages.emplace_back().tasks = sender_count;
  for (const auto& [topic, partitions] : {std::pair{"wide", sender_count}, {"narrow", 2}}) {
    layout.stages[0].inputs.emplace_back().topic = topic;
    layout.topics[topic].partitions = partitions;
  }
  return layout;
}

struct PlainSender {
  Timestamp time = no_time;
  Timestamp hold_time = end_of_time;
  Offset wide = -1;
  Offset narrow = -1;
};

}  // namespace

BOOST_AUTO_TEST_CASE(the_watermark_is_that_of_the_first_slowest_sender_that_has_input_or_delayed_records) {
  const Layout layout = two_inputs();
  const Repartition repartition{.upstream_sources = {0}};
  Senders senders{layout, repartition, {}};
  Ends ends;
  ends.cover({"wide", 3, 3, EndStep::written});
  senders.list_inputs(ends);
  BOOST_REQUIRE(ends.size() == sender_count + 2U);
  std::vector<Offset> offsets(ends.size());
  std::vector<PlainSender> plain(sender_count);
  std::mt19937 random{1};
  const auto below = [&](std::int64_t limit) {
    return std::uniform_int_distribution<std::int64_t>{0, limit - 1}(random);
  };

  for (int step = 0; step < 5000; ++step) {
    const auto number = static_cast<std::int32_t>(below(sender_count));
    PlainSender& sender = plain[number];
    const Timestamp time = (step / 50) + below(3);
    if (const auto action = below(10); action < 3) {
      sender.time = std::max(sender.time, time);
      senders.hear_record(number, time);
    } else if (action < 8) {
      sender = {std::max(sender.time, time), below(8) == 0 ? time - 1 : end_of_time, below(3), below(3)};
      stored::SenderProgress progress;
      progress.set_stream_time(time);
      progress.set_held(sender.hold_time != end_of_time);
      if (progress.held()) progress.set_hold_time(sender.hold_time);
      (*progress.mutable_read_up_to())["wide"] = sender.wide;
      if (number < 2) (*progress.mutable_read_up_to())["narrow"] = sender.narrow;
      senders.hear_progress(number, progress.SerializeAsString(), ends);
    } else {
      stored::Position position;
      senders.save(position);
      if (action == 9) senders = {layout, repartition, position};
      std::ranges::generate(offsets, [&] { return below(2); });
      ends.set(offsets);
      senders.judge(ends);
    }

    std::vector<Timestamp> caps;
    for (const auto& [its_time, hold_time, wide, narrow] : plain) {
      const std::size_t index = caps.size();
      const bool is_idle = wide >= offsets[index] && (index >= 2 || narrow >= offsets[sender_count + index]);
      caps.push_back(is_idle ? hold_time : its_time);
    }
    BOOST_REQUIRE_EQUAL(senders.get_watermark(), std::ranges::min(caps));
    BOOST_REQUIRE_EQUAL(senders.slowest().partition, std::ranges::min_element(caps) - caps.begin());
  }
}
