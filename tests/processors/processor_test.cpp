#include <memory>

#include "examples/routing.hpp"
#include "examples/running_tally.hpp"
#include "examples/transformations.hpp"
#include "script.hpp"

BOOST_AUTO_TEST_SUITE(processors)

BOOST_AUTO_TEST_CASE(output_has_the_time_and_headers_in_hand_unless_it_brings_its_own) {
  TestDriver driver{around({.at_record = [](TextRecord& record, Context& context) {
    context.forward(record.key, std::nullopt);
    context.forward({"own", "v", 7, {{"new", std::nullopt}}});
    context.forward({.key = "bare"});
    context.forward(record);
  }})};
  const TextRecord input{"k", "v", 5, {{"old", "1"}}};
  driver.write("in", input);
  const std::vector<TextRecord> expected{{"k", std::nullopt, 5, input.headers},
                                         {"own", "v", 7, {{"new", std::nullopt}}},
                                         {"bare", {}, 5},
                                         input};
  BOOST_TEST((driver.read<Text, Text>("out") == expected));
}

BOOST_AUTO_TEST_CASE(the_context_tells_where_and_when) {
  const auto tell = [](TextRecord& /*record*/, Context& context) {
    const millrace::RecordInfo info = context.info();
    context.forward(
        Text{info.topic} + "/" + std::to_string(info.partition) + "/" + std::to_string(info.offset),
        std::to_string(context.stream_time()) + "," + std::to_string(context.wall_time()));
    context.request_commit();
  };
  TestDriver driver{around({.at_record = tell}), {.wall_time = 100}};
  enqueue(driver, "in", "a", "", 9);
  write(driver, "in", "b", "", 4);
  check_lines(output(driver), {"in/0/0=9,100@9", "in/0/1=9,100@4"});
}

BOOST_AUTO_TEST_CASE(a_record_goes_to_all_children_or_to_a_named_one) {
  const auto check = [](const TextRecord& record, Context& context) {
    if (record.value == "") return context.forward_to("rejects", record);
    context.forward(record);
  };
  Topology topology{"test"};
  const auto checked = topology.stream<Text, Text>("in").process<Text, Text>(check);
  checked.to("out");
  checked.child("rejects").to("everything");
  TestDriver driver{topology};
  write(driver, "in", "a", "");
  write(driver, "in", "b", "1");
  check_lines(lines_of(driver, "out"), {"b=1"});
  check_lines(lines_of(driver, "everything"), {"a=", "b=1"});

  TestDriver childless{around({.at_record = check})};
  check_error([&] { write(childless, "in", "a", ""); }, {"no child 'rejects'", "offset 0"});
}

BOOST_AUTO_TEST_CASE(named_children_that_meet_again_keep_the_order_of_forwarding) {
  Topology topology{"test"};
  const auto both = topology.stream<Text, Text>("in").process<Text, Text>(
      Script{.at_record = [](auto& record, auto& context) {
        context.forward_to("right", record.key, "1");
        context.forward_to("left", record.key, "2");
        context.forward_to("right", record.key, "3");
      }});
  both.child("left").merge(both.child("right")).to("out");
  TestDriver driver{topology, {.schedule_seed = 3}};
  enqueue(driver, "in", "a", "");
  write(driver, "in", "b", "");
  check_lines(lines_of(driver, "out"), {"a=1", "a=2", "a=3", "b=1", "b=2", "b=3"});
}

BOOST_AUTO_TEST_CASE(only_process_marks_the_keys_as_changed) {
  Topology keeping{"test"};
  const auto length = [](const auto& record, auto& context) {
    context.forward(std::to_string(record.value->size()));
  };
  keeping.stream<Text, Text>("in").process_values<Text>(length).to_table().materialize("lengths");
  BOOST_TEST(!keeping.describe().contains("repartition"));
  TestDriver driver{keeping};
  write(driver, "in", "k", "four");
  BOOST_TEST((driver.store<Text, Text>("lengths").get("k") == "4"));

  Topology changing{"test"};
  changing.stream<Text, Text>("in").process<Text, Text>(Script{}).to_table();
  BOOST_TEST(changing.describe().contains("repartition"));
}

BOOST_AUTO_TEST_CASE(a_tables_processor_sees_every_update_and_deletion) {
  Topology topology{"test"};
  const auto numbered = [seen = 0](const millrace::FixedKeyRecord<Text, Text>& record,
                                   auto& context) mutable {
    context.forward(record.value.value_or("deleted") + std::to_string(++seen));
  };
  topology.table<Text, Text>("in").materialize("rows").process_values<Text>(numbered).to("out");
  TestDriver driver{topology};
  enqueue(driver, "in", "k", "a");
  enqueue(driver, "in", "k", "b");
  write(driver, "in", "k", std::nullopt);
  check_lines(lines_of(driver, "out"), {"k=a1", "k=b2", "k=deleted3"});
}

BOOST_AUTO_TEST_CASE(move_only_values_pass_through) {
  using Box = std::unique_ptr<Text>;
  Topology topology{"test"};
  topology.stream<Text, Text>("in")
      .process_values<Box>(
          [](auto record, auto& context) { context.forward(std::make_unique<Text>(*record.value)); })
      .process<Text, Text>([](millrace::Record<Text, Box> record, Context& context) {
        context.forward(record.key, **record.value);
      })
      .to("out");
  TestDriver driver{topology};
  write(driver, "in", "k", "v");
  check_lines(lines_of(driver, "out"), {"k=v"});
}

BOOST_AUTO_TEST_CASE(each_task_has_a_copy_that_is_fresh_after_a_restart) {
  const auto events = std::make_shared<Text>();
  const Script script{.at_init = [events](Context&) { *events += "i"; },
                      .at_record =
                          [seen = 0](TextRecord& record, Context& context) mutable {
                            context.forward(record.key, std::to_string(++seen));
                          },
                      .at_close = [events] { *events += "c"; }};
  {
    TestDriver driver{around(script), {.partitions = 2}};
    write(driver, "in", std::nullopt, "");
    write(driver, "in", std::nullopt, "");
    write(driver, "in", std::nullopt, "");
    check_lines(lines_of(driver, "out"), {"null=1", "null=2", "null=1"});
    driver.restart();
    write(driver, "in", std::nullopt, "");
    check_lines(lines_of(driver, "out"), {"null=1"});
  }
  BOOST_TEST(*events == "iicciicc");
}

BOOST_AUTO_TEST_CASE(an_exception_from_close_ends_nothing) {
  const auto context = std::make_shared<Context*>();
  const auto closes = std::make_shared<int>();
  TestDriver driver{around({.at_init = [context](Context& given) { *context = &given; },
                            .at_record = [](TextRecord& record, Context& given) { given.forward(record); },
                            .at_close =
                                [context, closes] {
                                  ++*closes;
                                  check_error([&] { static_cast<void>((*context)->stream_time()); },
                                              {"close()"});
                                  check_error([&] { (*context)->forward("k", "v"); }, {"close()"});
                                  throw std::runtime_error("the connection is gone");
                                }})};
  driver.restart();
  BOOST_TEST(*closes == 1);
  write(driver, "in", "k", "v");
  check_lines(lines_of(driver, "out"), {"k=v"});
}

BOOST_AUTO_TEST_CASE(misuse_is_named) {
  const auto fails = [](const Script& script, const Text& why) {
    check_error(
        [&] {
          TestDriver driver{around(script)};
          write(driver, "in", std::nullopt, "v");
        },
        {"process", why});
  };
  fails({.at_init = [](Context& context) { context.forward("k", "v"); }}, "can't forward in init()");
  fails({.at_init = [](Context& context) { context.schedule(0ms, TimeKind::wall, [](Timestamp) {}); }},
        "interval");
  fails({.at_record = [](TextRecord&, Context& context) { context.forward({"k", "v", -5}); }},
        "timestamp -5");
  fails({.at_record = [](TextRecord&, Context& context) { context.set_timer(TimeKind::wall, 1s); }},
        "no such key");

  Topology topology{"test"};
  const auto rows = topology.key_value_store<Text, Text>("rows");
  const Script reader{.at_record = [rows](TextRecord&, Context& context) { context.store(rows).get("k"); }};
  TestDriver driver{around(topology, reader)};
  check_error([&] { write(driver, "in", "k", "v"); }, {"was not given the store 'rows'"});
  check_error([&] { around(Topology{"other"}, reader, rows); }, {"'rows' belongs to another topology"});
}

// The second sees the store as it is in the middle of the first one's call, and the first then sees its
// change.
BOOST_AUTO_TEST_CASE(processors_that_share_a_store_run_depth_first_across_a_step_between_them) {
  Topology topology{"test"};
  const auto notes = topology.key_value_store<Text, Text>("notes");
  const auto first = [notes](const TextRecord& record, Context& context) {
    context.store(notes).edit("trail") += "<" + *record.key;
    context.forward(record);
    context.store(notes).edit("trail") += ">";
  };
  const auto second = [notes](const TextRecord& record, Context& context) {
    context.forward(record.key, context.store(notes).edit("trail") += *record.value);
  };
  topology.stream<Text, Text>("in")
      .process<Text, Text>(first, notes)
      .flat_map_values([](const Text& value) { return std::vector{value + "1", value + "2"}; })
      .process<Text, Text>(second, notes)
      .to("out");
  for (const std::size_t batch : {1, 100}) {
    TestDriver driver{topology, {.batch_records = batch}};
    enqueue(driver, "in", "a", "x");
    write(driver, "in", "b", "y");
    check_lines(lines_of(driver, "out"), {"a=<ax1", "a=<ax1x2", "b=<ax1x2><by1", "b=<ax1x2><by1y2"});
  }
}

BOOST_AUTO_TEST_CASE(processors_of_two_topics_share_a_store_in_timestamp_order) {
  Topology topology{"test"};
  const auto rows = topology.key_value_store<Text, Text>("rows");
  const Script writer{.at_record = [rows](TextRecord& record, Context& context) {
    context.store(rows).put(*record.key, record.value);
  }};
  const Script reader{.at_record = [rows](TextRecord& record, Context& context) {
    context.forward(record.key, context.store(rows).get(*record.key));
  }};
  topology.stream<Text, Text>("updates").process<Text, Text>(writer, "writer", rows);
  TestDriver driver{around(topology, reader, rows)};
  for (const Timestamp time : {1, 3, 5}) enqueue(driver, "in", "k", "", time);
  enqueue(driver, "updates", "k", "old", 2);
  write(driver, "updates", "k", "new", 4);
  check_lines(lines_of(driver, "out"), {"k=null", "k=old", "k=new"});
}

BOOST_AUTO_TEST_CASE(the_transformations_example) {
  TestDriver driver{transformations_topology(), {.partitions = 2}};
  write(driver, "sensors", "sensor-1", "MN");
  write(driver, "sensors", "sensor-2", "WI");
  write(driver, "sensors", "sensor-11", "IL");
  const auto rows = [&](const Text& name) {
    const auto store = driver.store<Text, Text>(name);
    Lines lines;
    for (const auto& [key, value] : store.all()) lines.push_back(key + "=" + store.get(key).value());
    return lines;
  };
  check_lines(rows("first-branch"), {"sensor-1=MN", "sensor-11=IL"});
  check_lines(rows("second-branch"), {"sensor-2=WI"});
  check_lines(rows("last-branch"), {});
  check_lines(rows("filtered"), {"sensor-1=MN"});
  check_lines(rows("mapped"), {"sensor-1=MN-new", "sensor-11=IL-new", "sensor-2=WI-new"});
  check_lines(rows("flat-mapped"), {"a-IL=IL", "a-MN=MN", "a-WI=WI", "b-IL=IL", "b-MN=MN", "b-WI=WI"});

  write(driver, "sensors", "sensor-3", "MN");
  const auto counts = driver.store<Text, std::int64_t>("counts");
  BOOST_TEST((counts.get("MN") == 2 && counts.get("WI") == 1 && counts.get("IL") == 1));
}

BOOST_AUTO_TEST_CASE(the_running_tally_example) {
  TestDriver driver{running_tally_topology()};
  for (const std::int64_t amount : {1, 1, 1, -2, 0})
    driver.write<Text, std::int64_t>("amounts", {"a", amount});
  driver.write<Text, std::int64_t>("amounts", {"b", 5});
  driver.advance(9999ms);
  check_lines(lines_of<std::int64_t>(driver, "tallies"), {"a=1", "a=2", "a=3", "a=1", "a=1", "b=5"});
  driver.advance(1ms);
  check_lines(lines_of<std::int64_t>(driver, "tallies"), {"a=1", "b=5"});
}

BOOST_AUTO_TEST_CASE(the_routing_example) {
  TestDriver driver{routing_topology()};
  write(driver, "greetings", "a", "hello", 1);
  write(driver, "questions", "b", std::nullopt, 2);
  const millrace::Headers mark{{"processed-by", "upper-case"}};
  BOOST_TEST(
      (driver.read<Text, Text>("greetings_uppercase") == std::vector<TextRecord>{{"a", "HELLO", 1, mark}}));
  BOOST_TEST((driver.read<Text, Text>("questions_uppercase") == std::vector<TextRecord>{{"b", {}, 2, mark}}));
}

BOOST_AUTO_TEST_SUITE_END()
