#include <map>
#include <memory>
#include <random>
#include <ranges>
#include <set>

#include "tests/engine/text.hpp"

using namespace millrace;
using namespace std::chrono_literals;

namespace {

using Words = Stream<Text, Text>;
using Context = ProcessorContext<Text, Text>;

const TestOptions with_letters{.dead_letter_topic = "dead"};

bool is_marked(const Text& value) { return value.ends_with('!'); }

void refuse_marked(const Text& value) {
  if (is_marked(value)) throw std::runtime_error{"it is marked"};
}

Text checked(const Text& value) {
  refuse_marked(value);
  return value;
}

Text header(const Record<Text, Text>& letter, const Text& name) {
  const auto found = std::ranges::find(letter.headers, "millrace." + name, &Header::name);
  return found == letter.headers.end() ? "missing" : found->value.value_or("null");
}

template <class Build>
Topology topology_of(Build build) {
  Topology topology{"bad"};
  build(topology.stream<Text, Text>("in"), topology);
  return topology;
}

/// Slightly out of order, with distinct values of which a quarter are marked.
std::vector<Record<Text, Text>> random_input() {
  std::mt19937 random{7};
  std::vector<Record<Text, Text>> input;
  for (int number = 0; number < 240; ++number) {
    Text value = (random() % 2 == 0 ? "l" : "r") + std::to_string(number);
    if (random() % 4 == 0) value += '!';
    input.push_back({std::to_string(random() % 3), value, (2 * number) + static_cast<int>(random() % 14)});
  }
  return input;
}

/// The output with its timestamps, then the count of late records. State comes from the changelog half-way.
Lines outcome_of(TestDriver& driver, const std::vector<Record<Text, Text>>& input,
                 const std::set<Text>& left_out) {
  for (std::size_t i = 0; i < input.size(); ++i) {
    if (!left_out.contains(*input[i].value)) driver.enqueue("in", input[i]);
    if (i % 30 == 29) driver.run();
    if (i == 119) driver.restart(false);
  }
  driver.advance(1h);
  Lines lines;
  for (const auto& record : driver.read<Text, Text>("out"))
    lines.push_back(*record.key + "=" + record.value.value_or("null") + "@" +
                    std::to_string(record.timestamp));
  lines.push_back(std::to_string(driver.dropped(DropReason::late)));
  return lines;
}

/// Only marked records may fail, and the rest must give what they would had those never come.
void check_no_trace_is_left(const Topology& topology) {
  const auto input = random_input();
  for (const std::size_t memory : {0, 1}) {
    TestOptions options = with_letters;
    options.memory_bytes = memory;
    options.batch_records = memory == 0 ? 2048 : 3;
    TestDriver driver{topology, options};
    const Lines outcome = outcome_of(driver, input, {});
    std::set<Text> failed;
    for (const auto& letter : driver.read<Text, Text>("dead")) {
      BOOST_TEST(is_marked(*letter.value));
      BOOST_TEST(failed.insert(*letter.value).second);
    }
    BOOST_TEST(failed.size() >= 5U);
    BOOST_TEST(driver.dropped(DropReason::dead_letter) == failed.size());
    BOOST_TEST(outcome.size() > 20U);
    TestDriver clean{topology, {.keep_every_update = true}};
    check_lines(outcome, outcome_of(clean, input, failed));
  }
}

// Whether it throws depends on the aggregate, so a record may fail in any of its windows.
void append_in_place(const Text& value, Text& so_far) {
  so_far += value;
  if (so_far.size() % 3 == 0) refuse_marked(value);
}

Text append_moved(const Text& value, Text so_far) {
  append_in_place(value, so_far);
  return so_far;
}

template <class WindowedTable>
void write_windows(const WindowedTable& table) {
  table.to_stream()
      .select_key([](const Windowed<Text>& window, const MaybeText& /*value*/) {
        return window.key + ":" + std::to_string(window.start) + "-" + std::to_string(window.end);
      })
      .to("out");
}

template <class Windows>
void check_windows(const Windows& windows) {
  check_no_trace_is_left(topology_of([&](const Words& in, Topology&) {
    write_windows(in.group_by_key().windowed_by(windows).aggregate(Text{}, append_in_place));
  }));
}

std::array<Words, 2> sides_of(const Words& in) {
  return in.split([](const Text& value) { return value[0] == 'l'; });
}

Text join_unless_both_marked(const MaybeText& left, const MaybeText& right) {
  if (left && right && is_marked(*left)) refuse_marked(*right);
  return left.value_or("-") + right.value_or("-");
}

struct BoxSerde {
  static void write(const std::unique_ptr<Text>& box, Text& out) { out += checked(*box); }
  static std::unique_ptr<Text> read(std::string_view bytes) { return std::make_unique<Text>(bytes); }
};

struct CheckingSerde {
  static void write(const Text& value, Text& out) { out += checked(value); }
  static Text read(std::string_view bytes) {
    if (bytes == "later") throw Unavailable{"no answer"};
    return checked(Text{bytes});
  }
};

struct Busy {
  void process(Record<Text, Text> record, Context& context) const {
    const Text& key = *record.key;
    context.forward(key, context.store(rows).edit(key) += *record.value);
    if (record.timestamp % 5 == 0) context.store(rows).erase(key);
    const Timestamp start = record.timestamp / 10 * 10;
    context.forward(key, context.store(windows).get(key, start));
    context.store(windows).put(key, start, record.timestamp % 3 == 0 ? std::nullopt : record.value);
    const Text timer = std::to_string(record.timestamp % 7);
    if (!context.cancel_timer(TimeKind::wall, timer))
      context.set_timer(TimeKind::wall, 1000 + record.timestamp, timer);
    refuse_marked(*record.value);
  }
  static void on_timer(const KeyTimer<Text>& timer, Context& context) {
    context.forward(timer.key, timer.name);
  }

  KeyValueHandle<Text, Text> rows;
  WindowHandle<Text, Text> windows;
};

/// Appends to a store that it may share, and forwards the row.
struct Appender {
  void process(Record<Text, Text> record, Context& context) const {
    const Text row = context.store(rows).edit(*record.key) += *record.value;
    context.forward(record.key, forwards_row ? row : *record.value);
    if (refuses) refuse_marked(*record.value);
  }

  KeyValueHandle<Text, Text> rows;
  bool refuses = false;
  bool forwards_row = false;
};

Topology two_appenders(bool first_refuses) {
  return topology_of([&](const Words& in, Topology& topology) {
    const auto rows = topology.key_value_store<Text, Text>("rows");
    const Words first = in.process<Text, Text>(Appender{rows, first_refuses}, rows).named("first");
    first.process<Text, Text>(Appender{rows, !first_refuses, true}, rows).named("second").to("out");
    first.filter([](const Text&) { return true; }).to("beside");
  });
}

Topology checking() {
  return topology_of([](const Words& in, Topology&) { in.map_values(checked).named("check").to("out"); });
}

}  // namespace

BOOST_AUTO_TEST_SUITE(nothing_half_done)

BOOST_AUTO_TEST_CASE(steps_sources_and_sinks) {
  check_no_trace_is_left(checking());
  Topology reading{"bad"};
  reading.stream<Text, Text>("in", {.value_serde = CheckingSerde{}}).to("out");
  check_no_trace_is_left(reading);
  check_no_trace_is_left(
      topology_of([](const Words& in, Topology&) { in.to("out", {.value_serde = CheckingSerde{}}); }));
  const auto twice = [](const MaybeText&, const MaybeText& value, std::int32_t) {
    return std::vector{0, is_marked(*value) ? 9 : 0};
  };
  check_no_trace_is_left(
      topology_of([&](const Words& in, Topology&) { in.to("out", {.partitioner = twice}); }));
}

BOOST_AUTO_TEST_CASE(a_range_that_throws_part_way) {
  // Enough to fill a batch in the middle of many a record.
  check_no_trace_is_left(topology_of([](const Words& in, Topology&) {
    in.flat_map_values([](const Text& value) {
        return std::views::iota(0, 20) | std::views::transform([value](int number) {
                 return number == 0 ? value : number == 19 ? checked(value) : Text(4000, 'x');
               });
      })
        .filter([](const Text& value) { return value.size() < 10; })
        .to("out");
  }));
}

BOOST_AUTO_TEST_CASE(aggregates) {
  check_no_trace_is_left(topology_of([](const Words& in, Topology&) {
    in.group_by_key().aggregate(Text{}, append_in_place).to_stream().to("out");
  }));
  check_no_trace_is_left(topology_of([](const Words& in, Topology&) {
    in.group_by_key().aggregate(Text{}, append_moved).to_stream().to("out");
  }));
  check_no_trace_is_left(topology_of([](const Words& in, Topology&) {
    in.group_by_key().expire_after(9ms).aggregate(Text{}, append_in_place).to_stream().to("out");
  }));
}

BOOST_AUTO_TEST_CASE(a_move_only_aggregate_that_its_serde_refuses) {
  using Box = std::unique_ptr<Text>;
  check_no_trace_is_left(topology_of([](const Words& in, Topology&) {
    in.group_by_key()
        .aggregate([] { return std::make_unique<Text>(); },
                   [](const Text& value, Box box) { return std::make_unique<Text>(*box + value); }, "boxes",
                   {.value_serde = BoxSerde{}})
        .to_stream()
        .map_values([](const Box& box) { return *box; })
        .to("out");
  }));
}

BOOST_AUTO_TEST_CASE(windows) {
  for (const Emit emit : {Emit::on_update, Emit::on_close}) {
    check_windows(TumblingWindows{.size = 10ms, .grace = 3ms, .emit = emit});
    check_windows(HoppingWindows{.size = 20ms, .advance = 5ms, .grace = 3ms, .emit = emit});
    check_windows(SlidingWindows{.size = 10ms, .grace = 3ms, .emit = emit});
    check_no_trace_is_left(topology_of([&](const Words& in, Topology&) {
      write_windows(in.group_by_key()
                        .windowed_by(SessionWindows{.gap = 5ms, .grace = 6ms, .emit = emit})
                        .aggregate(Text{}, append_moved,
                                   [](Text one, const Text& other) { return one.append(other); }));
    }));
  }
}

BOOST_AUTO_TEST_CASE(joins) {
  check_no_trace_is_left(topology_of([](const Words& in, Topology&) {
    const auto [left, right] = sides_of(in);
    left.outer_join(right, join_unless_both_marked, {.before = 15ms, .after = 15ms, .grace = 2ms}).to("out");
  }));
  check_no_trace_is_left(topology_of([](const Words& in, Topology&) {
    const auto [left, right] = sides_of(in);
    left.to_table().outer_join(right.to_table(), join_unless_both_marked).to_stream().to("out");
  }));
  check_no_trace_is_left(topology_of([](const Words& in, Topology&) {
    const auto [left, right] = sides_of(in);
    left.left_join(right.to_table(), join_unless_both_marked).to("out");
  }));
}

BOOST_AUTO_TEST_CASE(processors) {
  check_no_trace_is_left(topology_of([](const Words& in, Topology& topology) {
    const Busy busy{topology.key_value_store<Text, Text>("rows"),
                    topology.window_store<Text, Text>("windows", 10ms, 15ms)};
    in.process<Text, Text>(busy, "busy", busy.rows, busy.windows).to("out");
  }));
  check_no_trace_is_left(two_appenders(true));
}

BOOST_AUTO_TEST_CASE(asynchronous_steps) {
  check_no_trace_is_left(topology_of([](const Words& in, Topology&) {
    in.map_async<Text>([](const Text& value, const Reply<Text>& reply) {
        is_marked(value) ? reply.reject("it is marked") : reply(value);
      }).to("out");
  }));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(letters)

BOOST_AUTO_TEST_CASE(a_letter_is_the_source_record_and_its_cause) {
  TestDriver driver{
      topology_of([](const Words& in, Topology&) {
        in.map([](const Text& key, const Text& value) { return std::pair{key + key, value + "!"}; })
            .flat_map_values([](const Text& value) { return Lines{value, "fine", value}; })
            .map_values(checked)
            .named("check")
            .to("out");
      }),
      with_letters};
  enqueue(driver, "in", "a", "x");
  driver.write<Text, Text>("in", {"k", "v", 42, {{"own", "header"}}});
  check_lines(lines_of(driver, "out"), {"aa=fine", "kk=fine"});
  const auto letters = driver.read<Text, Text>("dead");
  BOOST_REQUIRE_EQUAL(letters.size(), 2U);
  BOOST_TEST(*letters[1].key + *letters[1].value == "kv");
  BOOST_TEST(letters[1].timestamp == 42);
  Lines headers;
  for (const Header& each : letters[1].headers) headers.push_back(each.name + "=" + *each.value);
  check_lines(headers,
              {"own=header", "millrace.version=1", "millrace.cause=it is marked", "millrace.operator=check",
               "millrace.topic=in", "millrace.partition=0", "millrace.offset=1", "millrace.index=0",
               "millrace.application=bad", "millrace.may-duplicate=1", "millrace.may-overwrite=0"});
}

BOOST_AUTO_TEST_CASE(behind_a_repartition_it_is_the_packed_record) {
  TestDriver driver{topology_of([](const Words& in, Topology&) {
                      in.select_key([](const Text&) { return Text{"new"}; })
                          .repartition("again")
                          .map_values(checked)
                          .to("out");
                    }),
                    with_letters};
  enqueue(driver, "in", "k", "a");
  write(driver, "in", "k", "b!");
  const auto letter = driver.read<Text, Text>("dead").at(0);
  check_lines({*letter.key, *letter.value, header(letter, "topic"), header(letter, "index")},
              {"new", "b!", "bad-millrace-again-repartition", "1"});
}

BOOST_AUTO_TEST_CASE(in_a_shared_actor_a_failure_belongs_to_the_operator_that_threw) {
  TestDriver driver{two_appenders(false), with_letters};
  for (const char* value : {"a", "b!", "c"}) write(driver, "in", "k", value);
  check_lines(lines_of(driver, "out"), {"k=aa", "k=aab!cc"});
  check_lines(lines_of(driver, "beside"), {"k=a", "k=b!", "k=c"});
  BOOST_TEST(header(driver.read<Text, Text>("dead").at(0), "operator") == "second");

  TestDriver undoing{two_appenders(true), with_letters};
  for (const char* value : {"a", "b!", "c"}) write(undoing, "in", "k", value);
  check_lines(lines_of(undoing, "beside"), {"k=a", "k=c"});
}

BOOST_AUTO_TEST_CASE(a_held_record_keeps_its_bytes_across_a_restart) {
  const auto check = [](const auto& hold) {
    TestDriver driver{topology_of([&](const Words& in, Topology& topology) { hold(in, topology).to("out"); }),
                      with_letters};
    write(driver, "in", "a", "held!", 1);
    write(driver, "in", "b", "good", 2);
    driver.restart(false);
    BOOST_TEST(lines_of(driver, "dead").empty());
    write(driver, "in", "c", "later", 100);
    check_lines(lines_of(driver, "dead"), {"a=held!"});
    check_lines(lines_of(driver, "out"), {"b=good"});
  };
  const auto joiner = [](const Text& left, const MaybeText&) { return checked(left); };
  check([&](const Words& in, Topology& topology) {
    return in.left_join(topology.stream<Text, Text>("other"), joiner, {.after = 5ms, .grace = 0ms});
  });
  check([&](const Words& in, Topology& topology) {
    return in.left_join(topology.table<Text, Text>("other").versioned(1h), joiner, "lookup", {.grace = 10ms});
  });
  check([](const Words& in, Topology&) {
    return in.to_table().suppress(UntilTimeLimit{10ms}).to_stream().map_values(checked);
  });
}

BOOST_AUTO_TEST_CASE(a_bad_update_does_not_take_the_one_before_with_it) {
  TestDriver driver{topology_of([](const Words& in, Topology&) {
                      in.to_table().materialize("rows").to_stream().map_values(checked).to("out");
                    }),
                    with_letters};
  enqueue(driver, "in", "k", "good");
  write(driver, "in", "k", "bad!");
  check_lines(lines_of(driver, "out"), {"k=good"});
  BOOST_TEST((driver.store<Text, Text>("rows").get("k").value() == "bad!"));
}

BOOST_AUTO_TEST_CASE(what_is_too_large_for_a_changelog_or_a_topic) {
  const auto check = [](const auto& finish) {
    TestDriver driver{topology_of([&](const Words& in, Topology&) {
                        finish(in.map_values([](const Text& value) {
                          return value == "huge" ? Text(12 << 20, 'x') : value;
                        })).to("out");
                      }),
                      with_letters};
    for (const char* value : {"a", "huge", "b"}) enqueue(driver, "in", "k", value);
    driver.run();
    check_lines(lines_of(driver, "dead"), {"k=huge"});
    check_lines(lines_of(driver, "out"), {"k=a", "k=b"});
  };
  check([](const Words& words) { return words; });
  check([](const Words& words) { return words.repartition(); });
  check([](const Words& words) { return words.to_table().materialize("rows").to_stream(); });
}

BOOST_AUTO_TEST_CASE(a_topic_of_nothing_but_unreadable_records) {
  Topology topology{"bad"};
  topology.stream<Text, std::int64_t>("in").to("out");
  TestDriver driver{topology, with_letters};
  for (int number = 0; number < 3000; ++number) enqueue(driver, "in", "k", "x");
  driver.run();
  driver.restart();
  BOOST_TEST(lines_of(driver, "dead").size() == 3000U);
}

BOOST_AUTO_TEST_CASE(a_handler_decides) {
  TestOptions settings = with_letters;
  settings.on_bad_record = [](const millrace::BadRecord& bad) {
    return bad.original.key == "payment" ? millrace::Verdict::halt : millrace::Verdict::dead_letter;
  };
  TestDriver driver{checking(), settings};
  write(driver, "in", "click", "a!");
  check_error([&] { write(driver, "in", "payment", "b!"); }, {"'check'", "it is marked"});
  check_lines(lines_of(driver, "dead"), {"click=a!"});
}

BOOST_AUTO_TEST_CASE(what_halts_all_the_same) {
  const auto check = [](const Topology& topology, const Text& value, const Text& report) {
    TestDriver driver{topology, with_letters};
    check_error(
        [&] {
          write(driver, "in", "k", value);
          write(driver, "in", "k", "later", 100);
        },
        {report});
    BOOST_TEST(lines_of(driver, "dead").empty());
  };
  Topology reading{"bad"};
  reading.stream<Text, Text>("in", {.value_serde = CheckingSerde{}}).to("out");
  check(reading, "later", "no answer");
  check(topology_of([](const Words& in, Topology&) {
          in.map_async<Text>([](const Text&, const Reply<Text>&) { throw Unavailable{"no answer"}; },
                             {.retries = 0});
        }),
        "a", "no answer");
  check(topology_of(
            [](const Words& in, Topology&) { in.foreach ([](const Text&) { throw std::bad_alloc{}; }); }),
        "a", "bad_alloc");
  check(topology_of([](const Words& in, Topology&) {
          in.map_values([](const Text&) { return Text(2 << 20, 'x'); }).repartition().to("out");
        }),
        "a", "too large for topic 'dead'");
  check(topology_of([](const Words& in, Topology&) {
          write_windows(in.group_by_key()
                            .windowed_by(TumblingWindows{.size = 10ms, .grace = 0ms, .emit = Emit::on_close})
                            .aggregate(Text{}, append_in_place)
                            .map_values(checked));
        }),
        "a!", "no source record's bytes");
  check(topology_of([](const Words& in, Topology&) {
          in.flat_map_values([](const Text& value) {
              return std::views::iota(0, 300) | std::views::transform([value](int number) {
                       return number < 299 ? Text(100'000, 'x') : checked(value);
                     });
            }).foreach ([](const Text&) {});
        }),
        "a!", "been sent on");
  check(topology_of([](const Words& in, Topology&) {
          in.to_table()
              .group_by([](const Text&) { return Text{"all"}; })
              .aggregate(Text{}, append_in_place, append_in_place);
        }),
        "ab!", "subtract what was never added");
}

BOOST_AUTO_TEST_CASE(settings_that_cannot_work) {
  check_error([] { TestDriver{checking(), {.dead_letter_topic = "in"}}; }, {"'in' is also an input"});
  check_error([] { TestDriver{checking(), {.on_bad_record = [](const auto&) { return Verdict::halt; }}}; },
              {"needs a dead-letter topic"});
}

BOOST_AUTO_TEST_SUITE_END()
