#include "tests/simulation/world/jobs.hpp"

#include "millrace/runtime/dsl/topology.hpp"
#include "tests/simulation/world/global_topic.hpp"

namespace simulation {

using namespace millrace;
using namespace std::chrono_literals;
using Text = std::string;

struct Steps {
  Topology& topology;
  Stream<Text, Text> in;
  Table<Text, std::int64_t> seen;
};

namespace {

struct Remainder {
  Text operator()(const Text& /*key*/, const Text& value) const {
    return std::to_string(std::stoi(value) % divisor);
  }

  int divisor;
};

void count(Steps& steps) {
  steps.in.group_by(Remainder{7}).count("counts").to("counts");
  steps.seen.group_by([](const Text& /*key*/, std::int64_t seen) { return std::to_string(seen % 3); })
      .count("histogram")
      .to("histogram");
}

// With no grace, a clock that runs ahead of any upstream task drops a record.
void count_in_windows(const Stream<Text, Text>& stream) {
  stream.group_by(Remainder{5})
      .windowed_by(TumblingWindows{.size = 60ms, .grace = 0ms, .emit = Emit::on_close})
      .count("windows")
      .to("windows");
}

void window(Steps& steps) { count_in_windows(steps.in); }

void window_far_downstream(Steps& steps) {
  count_in_windows(steps.in.select_key(Remainder{7}).repartition("first"));
}

void window_until_idle(Steps& steps) {
  steps.in.group_by_key()
      .windowed_by(TumblingWindows{.size = 1s, .grace = 0ms, .emit = Emit::on_close, .idle_timeout = 10s})
      .count("windows")
      .to("windows");
}

void join(Steps& steps) {
  const auto pair = [](const Text& left, const std::optional<Text>& right) {
    return left + "+" + right.value_or("none");
  };
  steps.in
      .left_join(steps.topology.stream<Text, Text>("other"), pair,
                 {.before = 150ms, .after = 150ms, .grace = 0ms}, "pairs")
      .to("pairs");
  steps.in.left_join(steps.topology.table<Text, Text>("rates"), pair, "priced").to("priced");
}

void join_global_table(Steps& steps) {
  steps.in
      .left_join(
          steps.topology.global_table<Text, Text>(GlobalTopic::name),
          [](const Text& key, const Text& /*value*/) { return key; },
          [](const Text& value, const std::optional<Text>& price) {
            return value + "+" + price.value_or("none");
          })
      .to("priced");
}

// Gathers a key's values until it has been quiet in stream time, and echoes each one by the wall clock.
struct Gatherer {
  using Context = ValueContext<Text, Text>;

  void process(const FixedKeyRecord<Text, Text>& record, Context& context) const {
    context.store(gathered).edit(*record.key) += *record.value + " ";
    context.set_timer(TimeKind::stream, 150ms);
    context.set_timer(TimeKind::wall, 700ms, *record.value);
  }

  void on_timer(const KeyTimer<Text>& timer, Context& context) const {
    if (timer.kind == TimeKind::wall) return context.forward("echo " + timer.name);
    context.forward(context.store(gathered).get(timer.key).value_or("nothing"));
    context.store(gathered).erase(timer.key);
  }

  KeyValueHandle<Text, Text> gathered;
};

void gather(Steps& steps) {
  const auto gathered = steps.topology.key_value_store<Text, Text>("gathered");
  const auto sent = steps.in.process_values<Text>(Gatherer{gathered}, gathered);
  const auto echoes = [](bool wanted) {
    return [wanted](const Text& /*key*/, const Text& value) { return value.starts_with("echo") == wanted; };
  };
  sent.filter(echoes(false)).to("gathered");
  sent.filter(echoes(true)).to("echoes");
}

Job job(Text name, void (*build)(Steps&), std::map<Text, Promise> outputs,
        std::vector<Text> inputs = {"in"}) {
  outputs["copy"] = Promise::sequence;
  outputs["seen"] = Promise::last_value;
  return {std::move(name), build, std::move(inputs), std::move(outputs)};
}

const Job timers =
    job("timers", gather, {{"gathered", Promise::sequence}, {"echoes", Promise::values_in_any_order}});

}  // namespace

const Job jobs::counts =
    job("counts", count, {{"counts", Promise::last_value}, {"histogram", Promise::last_value}});
const Job jobs::joins = job("joins", join, {{"pairs", Promise::sequence}, {"priced", Promise::sequence}},
                            {"in", "other", "rates"});
const Job jobs::global_join =
    job("global join", join_global_table, {{"priced", Promise::sequence}}, {"in", GlobalTopic::name});
const Job jobs::windows = job("windows", window, {{"windows", Promise::sequence}});
const Job jobs::far_windows = job("far windows", window_far_downstream, {{"windows", Promise::sequence}});
const Job jobs::idle_windows = job("idle windows", window_until_idle, {{"windows", Promise::sequence}});
const std::array<const Job*, 6> jobs::determined{&counts, &windows, &far_windows,
                                                 &joins,  &timers,  &global_join};

std::shared_ptr<const detail::Plan> plan_of(const Job& job, const std::function<void()>& on_record,
                                            bool keep_every_update) {
  Topology topology{"simulated"};
  const auto in =
      topology.stream<Text, Text>("in").peek([on_record](const Text&, const Text&) { on_record(); });
  in.to("copy");
  Steps steps{topology, in, in.group_by_key().count("seen")};
  steps.seen.to("seen");
  job.build(steps);
  return std::make_shared<const detail::Plan>(detail::make_plan(topology.graph(), keep_every_update));
}

std::vector<Input> make_input(const Job& job, std::int32_t records, Chaos& chaos) {
  std::vector<Input> input;
  Timestamp time = 1'000'000;
  for (std::int32_t value = 0; value < records; ++value) {
    time += static_cast<Timestamp>(1 + chaos.below(20));
    input.push_back(
        {chaos.pick(job.inputs), static_cast<std::int32_t>(chaos.below(distinct_keys)), value, time});
  }
  return input;
}

}  // namespace simulation
