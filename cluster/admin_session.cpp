#include "millrace/cluster/admin_session.hpp"

#include <fmt/format.h>

#include <thread>

#include "millrace/cluster/timing.hpp"
#include "millrace/proto/record_limits.hpp"
#include "millrace/proto/system_time.hpp"

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;

// Long enough for a silent coordinator to be replaced.
constexpr std::chrono::milliseconds answer_patience = 15s;

}  // namespace

AdminSession::AdminSession(Log& log, std::string application, std::chrono::milliseconds patience)
    : log_(log), application_(std::move(application)), patience_(patience), topic_(application_) {
  if (!log.find_topic(topic_.decisions.topic)) {
    throw SetupError{fmt::format("no application '{}' has run on {}: the topic '{}' does not exist",
                                 application_, log.description(), topic_.decisions.topic)};
  }
  topic_.ensure(log);
  reader_ = log.open_reader(topic_.decisions, log.starts({&topic_.decisions, 1}).front(), [] {});
}

std::optional<ControlRecord> AdminSession::read_one() {
  constexpr std::size_t poll_records = 4096;
  constexpr std::size_t poll_bytes = std::size_t{1} << 20;
  if (polled_.empty()) polled_ = reader_->poll(poll_records, poll_bytes);
  if (polled_.empty()) return std::nullopt;
  ControlRecord record = decode(polled_.front());
  polled_ = polled_.subspan(1);
  state_.apply(record);
  return record;
}

bool AdminSession::read_until(const std::function<bool(const std::optional<ControlRecord>&)>& done,
                              Clock::time_point deadline) {
  while (true) {
    const auto record = read_one();
    if (done(record)) return true;
    if (Clock::now() >= deadline) return false;
    if (!record) std::this_thread::sleep_for(2ms);
  }
}

const ControlState& AdminSession::catch_up() {
  const Offset end = log_.ends({&topic_.decisions, 1}, End::stable).front();
  const auto has_all = [&](const auto& /*record*/) { return polled_.empty() && reader_->position() >= end; };
  if (!read_until(has_all, Clock::now() + patience_))
    throw LogError{fmt::format("can't read the topic '{}' to its end", topic_.decisions.topic)};
  return state_;
}

// A coordinator reads only the commands that come after it began, so one is sent until it is answered.
std::optional<wire::Answer> AdminSession::ask(wire::Command command, std::chrono::milliseconds patience) {
  const auto deadline = Clock::now() + patience;
  catch_up();
  command.set_id(random_name());
  const ControlRecord request = record_of(command);
  std::optional<wire::Answer> answer;
  const auto is_answer = [&](const std::optional<ControlRecord>& record) {
    if (record && record->entry && record->entry->answer().command() == command.id())
      answer = record->entry->answer();
    return answer.has_value();
  };
  while (has_nodes()) {
    if (!writer_) writer_ = log_.open_writer(own_topic(application_, "operator-" + random_name()));
    const Timestamp now = system_time();
    const RecordBuffer buffer = encode({&request, 1}, now);
    Append append{topic_.commands, &buffer};
    // A writer whose commit throws is spent.
    auto writer = std::move(writer_);
    writer->commit({&append, 1});
    writer_ = std::move(writer);
    if (read_until(is_answer, Clock::now() + timing::heartbeat) || Clock::now() >= deadline) break;
  }
  return answer;
}

void AdminSession::order(const wire::Command& command, const Obstacle& obstacle) {
  const auto deadline = Clock::now() + patience_;
  const auto answer = ask(command, std::min(patience_, answer_patience));
  if (!answer) {
    throw SetupError{fmt::format("the application '{}' is not running{}", application_,
                                 has_nodes() ? ": none of its nodes answers" : "")};
  }
  if (!answer->refusal().empty()) throw SetupError{answer->refusal()};
  const auto is_done = [&](const auto& /*record*/) { return obstacle(state_).empty(); };
  if (!obstacle(state_).empty() && !read_until(is_done, deadline)) {
    throw Error{fmt::format("the command stands, but after {} ms {}", patience_.count(), obstacle(state_))};
  }
}

}  // namespace millrace::detail
