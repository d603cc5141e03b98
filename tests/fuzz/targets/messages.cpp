// What nodes and commands write to their own topics and files, and send each other.
#include <absl/strings/escaping.h>

#include "millrace/app/monitor/row_pager.hpp"
#include "millrace/app/pipelines/apps/values.hpp"
#include "millrace/app/pipelines/stored.hpp"
#include "millrace/app/repair/replay.hpp"
#include "millrace/app/repair/replay_ledger.hpp"
#include "millrace/cluster/control_topic.hpp"
#include "millrace/cluster/peers.hpp"
#include "millrace/cluster/supervision.hpp"
#include "millrace/runtime/log/embedded_log.hpp"
#include "millrace/runtime/log/journal/journal.hpp"
#include "millrace/runtime/log/journal/marks.hpp"
#include "millrace/runtime/task/positions.hpp"
#include "millrace/runtime/task/senders.hpp"
#include "tests/fuzz/target.hpp"

namespace millrace::fuzz {
namespace {

using namespace detail;
using namespace std::chrono_literals;
using namespace std::string_literals;

RecordBuffer one_record(const RecordView& record) {
  RecordBuffer buffer;
  buffer.append(record);
  return buffer;
}

std::string first_value(const RecordBuffer& records) {
  RecordView record;
  RecordCursor{records.bytes()}.next(record);
  return std::string{*record.value};
}

void put(Log& log, const TopicPartition& partition, const RecordBuffer& records) {
  const TopicSpec topic{partition.topic};
  log.create({&topic, 1});
  Append append{partition, &records};
  log.open_writer("fuzz")->commit({&append, 1});
}

std::string control_value(const ControlRecord& record) { return first_value(encode({&record, 1}, 0)); }

std::vector<std::string> control_values() {
  ControlState state;
  wire::TaskEntry& task = state.tasks["in/1"];
  task.set_task("in/1");
  task.set_failures(4);
  *task.mutable_failure() = to_wire(TaskFailure{.operator_name = "map", .what = "no"});
  task.mutable_failure()->mutable_record()->set_topic("in");
  state.members["m"].mutable_node()->set_name("a");
  return {control_value(state.task_record("in/1")), control_value(state.member_record("m")),
          control_value(state.pause_record())};
}

bool control_record(std::string_view input) {
  ControlRecord record;
  if (!accepts([&] { record = decode({.key = "key", .value = input}); })) return false;
  const std::string bytes = control_value(record);
  require_same(control_value(decode({.key = "key", .value = bytes})), bytes, "a decision is read as written");
  ControlState state;
  state.apply(record);
  return accepts([&] {
    for (const auto& [name, task] : state.tasks) {
      const TaskId id = parse_task(name);
      require(parse_task(id.text()) == id, "a task's name is read as it is written");
      require(!halt_report(task).empty() && back_off(task, 1ms) <= 1min, "a task's rest is bounded");
    }
  });
}

/// Hears a progress message from one of two senders.
void hear(const stored::Position& position, std::string_view progress) {
  auto plan = std::make_shared<Plan>();
  plan->nodes.emplace_back();
  plan->stages.emplace_back().name = "in";
  Layout layout;
  layout.plan = plan;
  layout.stages = {{2, {{0, "in"}}}};
  layout.topics["in"].partitions = 2;
  Senders senders{layout, {.upstream_sources = {0}}, position};
  Ends ends;
  senders.list_inputs(ends);
  ends.set({10, 10});
  senders.judge(ends);
  senders.hear_progress(1, progress, ends);
  require(senders.have_reached(ends) || senders.get_watermark() <= senders.leading(),
          "the watermark is ahead of all senders only if they are idle");
}

std::string some_progress() {
  stored::SenderProgress progress;
  progress.set_stream_time(50);
  (*progress.mutable_read_up_to())["in"] = 10;
  return progress.SerializeAsString();
}

bool sender_progress(std::string_view input) {
  return accepts([&] { hear({}, input); });
}

std::string some_position() {
  stored::Position position;
  position.mutable_log()->set_offset(7);
  position.mutable_senders()->add_stream_times(40);
  (*position.mutable_senders()->mutable_read_up_to())["in"].add_offsets(3);
  RecordBuffer records;
  append_position(records, {"in", 0}, position, 0);
  return first_value(records);
}

bool position(std::string_view input) {
  const auto log = open_memory_log();
  put(*log, {"positions"}, one_record({"in/0", input}));
  PositionBook book{*log, "positions"};
  if (!accepts([&] { book.catch_up(); })) return false;
  hear(*book.find({"in", 0}), some_progress());
  return true;
}

/// The mark and the body of a commit that the next writer must finish.
bool journal(std::string_view input) {
  const JournalSettings settings{.application = "app", .write_time = 0ms, .lease = 1h};
  const TopicSpec topic = settings.topic();
  const auto log = open_memory_log();
  log->create({&topic, 1});
  put(*log, {"state"}, one_record({"k", "v"}));
  // So long ago that no one waits for it.
  put(*log, {topic.name, 0}, Marks::claim("id/old", 1));
  put(*log, {topic.name, 0}, one_record({"id/old/commit", take_part(input), 1}));
  put(*log, {topic.name, 1}, one_record({"id/old/0", input, 1}));
  return accepts<Error>([&] { open_journaled_writer(*log, log->open_writer("plain"), settings, "id"); });
}

std::string journal_with(std::uint64_t chunks, Offset end) {
  std::string body;
  append_nullable(body, "state");
  append_big_endian(body, std::int32_t{0});
  append_nullable(body, one_record({"k", "new"}).bytes());
  return first_value(Marks::commit("id/old", {"id/old", chunks, 0, end}, 1)) + divider + body;
}

struct NoNetwork final : Network {
  [[nodiscard]] std::string address() const override { return "127.0.0.1:1"; }
  [[nodiscard]] bool is_loopback() const override { return true; }
  void subscribe(Events /*events*/) override {}
  void send(const std::string& /*address*/, std::string bytes) override { sent.push_back(std::move(bytes)); }

  std::vector<std::string> sent;
};

/// A node that awaits the answer to one call, and answers queries.
struct Peer {
  Peer() {
    static Scheduler clock{Scheduler::Manual{}};
    context->network = &network;
    context->errands = &clock;
    context->self.set_process("p");
    wire::MemberEntry other;
    other.mutable_node()->set_process("q");
    other.mutable_node()->set_address("127.0.0.1:2");
    wire::Request request;
    *request.mutable_query() = to_wire(StoreQuery{.key = "k", .as_of = 5});
    peers.call(other, request, 1s, [this](wire::Reply reply) {
      require(++answers == 1, "a call is answered once");
      rows_of(std::move(reply));
    });
  }

  void serve(const wire::Request& request, const ReplyHandler& done) {
    ++heard;
    const wire::Query query = to_wire(from_wire(request.query()));
    require(same(to_wire(from_wire(query)), query), "a query is read as it was written");
    done(reply_with({{"k", "v", 5}}));
  }

  int answers = 0;
  int heard = 0;
  NoNetwork network;
  std::shared_ptr<NodeContext> context = std::make_shared<NodeContext>();
  Peers peers{
      context,
      {.report = [this](const wire::Report&) { ++heard; },
       .serve = [this](const wire::Request& request, const ReplyHandler& done) { serve(request, done); }}};
};

bool peer_message(std::string_view input) {
  Peer peer;
  for (int times = 0; times < 2; ++times) peer.peers.receive(std::string{input});
  return peer.answers + peer.heard > 0;
}

/// A call and its answer, each as if sent to the node that made it.
std::vector<std::string> peer_messages() {
  Peer peer;
  wire::Envelope call;
  call.ParseFromString(peer.network.sent.at(0));
  call.set_to_process("p");
  peer.peers.receive(call.SerializeAsString());
  return {call.SerializeAsString(), peer.network.sent.at(1)};
}

bool dead_letter(std::string_view input) {
  const auto log = open_memory_log();
  const ControlTopic control{"app"};
  control.ensure(*log);
  wire::Manifest manifest;
  manifest.set_dead_letter_topic("letters");
  auto& read = *manifest.add_stages()->add_inputs();
  read.set_topic("in");
  read.set_partitions(1);
  manifest.add_consumed("in");
  const ControlRecord decision = record_of(manifest);
  put(*log, control.decisions, encode({&decision, 1}, 0));
  put(*log, {"in"}, one_record({"k", "v"}));
  const RecordBuffer letters = one_record({"k", "v", 5, input});
  put(*log, {"letters"}, letters);
  ReplayReport report;
  if (!accepts([&] {
        report = replay_letters(*log, "app", {.append_to = {"in"}, .unattributed = true, .dry_run = true});
      }))
    return false;
  require(report.size() == 1 && report.begin()->second.letters == 1, "each letter is counted once");
  TaskBoard{}.note_dead_letters({"in", 0}, letters, 0);
  return report.begin()->first.fate == Fate::replayed;
}

bool replay_ledger(std::string_view input) {
  const auto log = open_memory_log();
  const std::string_view key = take_part(input);
  put(*log, {"app-millrace-replays"}, one_record({key, input}));
  return accepts([&] { ReplayLedger{*log, "app", {.name = "letters", .id = "id"}, false}.has("in"); });
}

bool page_cursor(std::string_view input) {
  StoreSpec spec;
  spec.kind = StoreKind::key_value;
  const StoreAccess access{&spec, 1, [](std::int32_t, const StoreQuery&) -> AwaitRows {
                             return [] { return std::vector<StoreRow>{{"a", "1"}, {"b", "2"}, {"c", "3"}}; };
                           }};
  RowPage page;
  if (!accepts([&] { page = read_page(access, {.rows = {.limit = 1}, .after = std::string{input}}); }))
    return false;
  if (page.next.empty()) return true;
  require(read_page(access, {.rows = {.limit = 1}, .after = page.next}).rows.at(0).key > page.rows.at(0).key,
          "the next page moves on");
  return true;
}

bool table_cursor(std::string_view input) {
  stored::TableCursor cursor;
  std::string bytes;
  if (!accepts([&] {
        pipelines::parse_stored("a cursor", input, cursor);
        pipelines::append_exact(bytes, pipelines::read_exact(cursor.value()));
      }))
    return false;
  std::string again;
  pipelines::append_exact(again, pipelines::read_exact(bytes));
  require_same(again, bytes, "a cursor's value is read as it was written");
  return true;
}

std::string cursor_at(const pipelines::Value& value) {
  stored::TableCursor cursor;
  pipelines::append_exact(*cursor.mutable_value(), value);
  return pipelines::to_stored(cursor);
}

}  // namespace

Targets message_targets() {
  constexpr Offset endless = Offset{1} << 60;
  const Headers letter{{"own", "header"},        {"millrace.version", "1"},
                       {"millrace.cause", "no"}, {"millrace.operator", "map"},
                       {"millrace.topic", "in"}, {"millrace.partition", "0"},
                       {"millrace.offset", "0"}, {"millrace.index", "0"}};
  return {
      {"control_record", control_record, control_values()},
      {"position", position, {some_position()}},
      {"sender_progress", sender_progress, {some_progress()}},
      {"journal", journal, {journal_with(1, 1)}, {journal_with(endless, 1), journal_with(endless, endless)}},
      {"peer_message", peer_message, peer_messages()},
      {"dead_letter", dead_letter, {encode_headers(letter)}},
      {"replay_ledger",
       replay_ledger,
       {"id replayed in"s + divider + '\1', "id settled 0"s + divider + "\1\0\0\0\0\0\0\0\5"s}},
      {"page_cursor", page_cursor, {absl::WebSafeBase64Escape(std::string(16, 0) + "a")}},
      {"table_cursor", table_cursor, {cursor_at(2.5), cursor_at(std::string_view{"2024"})}},
  };
}

}  // namespace millrace::fuzz
