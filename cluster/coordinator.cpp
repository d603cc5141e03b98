#include "millrace/cluster/coordinator.hpp"

#include <fmt/format.h>

namespace millrace::detail {

Coordinator::Coordinator(std::shared_ptr<const NodeContext> context, std::uint64_t bid,
                         std::vector<std::string> dead, std::function<void(Mishap)> deposed)
    : context_(std::move(context)),
      topic_(context_->intent.application),
      dead_(std::move(dead)),
      deposed_(std::move(deposed)) {
  *leader_.mutable_node() = context_->self;
  leader_.set_bid(bid);
}

void Coordinator::on_start() {
  strand_.emplace(self<Actor>(this), *context_->errands);
  strand_->errand([&log = context_->log(), id = topic_.coordinator_id] { return log.open_writer(id); },
                  [this](std::unique_ptr<Writer> writer) {
                    writer_ = std::move(writer);
                    step();
                  },
                  [this](const Mishap& mishap) { depose(mishap); });
  for (const std::string& id : dead_) {
    gone(id);
    fence(id);
  }
  reports_ = read(topic_.reports);
  tick();
}

void Coordinator::on_exception(const std::string& /*what*/) { depose(Mishap::current()); }

void Coordinator::lead(ControlState state, const std::vector<std::string>& silent) {
  if (decider_ || !strand_) return;
  decider_.emplace(std::move(state), context_->policy, now());
  for (const std::string& id : silent) decider_->suspect(id, now());
  for (const auto& event : std::exchange(early_events_, {})) event();
  step();
  commands_ = read(topic_.commands);
}

void Coordinator::hear(const wire::Report& report) {
  tell([this, report] { decider_->hear(report, now()); });
}

void Coordinator::gone(const std::string& member) {
  tell([this, member] { decider_->gone(member); });
}

void Coordinator::resign() {
  resigning_ = true;
  step();
}

void Coordinator::tell(std::function<void()> event) {
  if (!decider_) return early_events_.push_back(std::move(event));
  event();
  step();
}

void Coordinator::tick() {
  now();
  strand_->after(timing::tick, [this] { tick(); });
  step();
}

void Coordinator::step() {
  if (!writer_ || committing_) return;
  if (resigning_)
    return commit({record_of(wire::Leader{})}, [this] { depose({nullptr, "it has resigned", true}); });

  Decision decision = decider_ ? decider_->decide(now()) : Decision{};
  for (const std::string& id : decision.fences) fence(id);
  if (decision.wake_at && (!alarm_ || *decision.wake_at < *alarm_)) {
    alarm_ = decision.wake_at;
    strand_->after(*alarm_ - now(), [this] {
      alarm_.reset();
      step();
    });
  }
  const bool beat_is_due = !last_commit_ || (now() - *last_commit_ >= timing::heartbeat - timing::tick / 2 &&
                                             (!decider_ || decider_->has_audience()));
  if (decision.changes.empty() && beat_is_due) decision.changes.push_back(record_of(leader_));
  if (decision.changes.empty()) return;
  commit(decision.changes, [this, notes = std::move(decision.notes)] {
    for (const auto& [severity, line] : notes) context_->say(severity, line);
    step();
  });
}

void Coordinator::commit(const std::vector<ControlRecord>& records, std::function<void()> then) {
  committing_ = true;
  last_commit_ = now();
  strand_->errand(
      [writer = writer_, to = topic_.decisions, buffer = encode(records, scheduler().wall_time())] {
        Append append{to, &buffer};
        writer->commit({&append, 1});
      },
      [this, then = std::move(then)] {
        committing_ = false;
        then();
      },
      [this](const Mishap& mishap) { depose(mishap); });
}

void Coordinator::fence(const std::string& id) {
  if (!fencing_.insert(id).second) return;
  strand_->errand(
      [&log = context_->log(), id] { log.fence(id); },
      [this, id] {
        tell([this, id] {
          fencing_.erase(id);
          decider_->fenced(id, now());
        });
      },
      [this, id](const Mishap& mishap) {
        context_->say(Severity::warning,
                      fmt::format("can't fence the writer '{}' yet, so its tasks wait: {}", id, mishap.what));
        strand_->after(timing::tick, [this, id] {
          fencing_.erase(id);
          tell([this, id] { decider_->fence_failed(id); });
        });
      });
}

ActorRef<ControlTail> Coordinator::read(const TopicPartition& partition) {
  ControlTail::Events events{.read = strand_->callback([this](const std::vector<ControlRecord>& records) {
                               for (const auto& [key, entry] : records) {
                                 if (entry && entry->has_report()) hear(entry->report());
                                 if (entry && entry->has_command())
                                   tell([this, command = entry->command()] { decider_->obey(command); });
                               }
                             }),
                             .failed = strand_->callback([this](const Mishap& mishap) {
                               if (!mishap.transient) depose(mishap);
                             })};
  return context_->errands->spawn<ControlTail>(context_->log(), partition, ControlTail::From::end,
                                               std::move(events));
}

void Coordinator::depose(const Mishap& mishap) {
  if (!strand_) return;
  // Closing a writer may block.
  strand_->errand([writer = std::move(writer_)] {}, [] {}, [](const Mishap&) {});
  strand_.reset();
  reports_.stop();
  commands_.stop();
  self(this).stop();
  deposed_(mishap);
}

}  // namespace millrace::detail
