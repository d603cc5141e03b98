// With worker_pool.cpp, the one place where local actors meet CAF's API, most of which later versions rename.
#include "millrace/actors/scheduler.hpp"

#include <pthread.h>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/scheduler/test_coordinator.hpp>
#include <caf/send.hpp>
#include <caf/thread_hook.hpp>
#include <condition_variable>
#include <csignal>
#include <map>
#include <mutex>
#include <random>
#include <set>

#include "millrace/actors/worker_pool.hpp"
#include "millrace/proto/boot_clock.hpp"
#include "millrace/proto/system_time.hpp"

namespace millrace::detail {

/// CAF's messages must be copyable. An empty envelope tells the actor to stop.
struct Envelope {
  std::shared_ptr<Letter> letter;
};

}  // namespace millrace::detail

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(millrace::detail::Envelope)

namespace millrace::detail {
namespace {

thread_local const Actor* acting = nullptr;

// A signal handler can run after a stack overflow only on a stack of its own.
void provide_signal_stack() {
  constexpr std::size_t size = std::size_t{64} << 10;
  stack_t present{};
  if (sigaltstack(nullptr, &present) != 0 || (present.ss_flags & SS_DISABLE) == 0) return;
  thread_local const auto memory = std::make_unique_for_overwrite<char[]>(size);
  const stack_t own{memory.get(), 0, size};
  sigaltstack(&own, nullptr);
}

class ThreadNamer final : public caf::thread_hook {
 public:
  explicit ThreadNamer(const std::string& name) : name_(name.substr(0, 15)) {}
  void init(caf::actor_system& /*system*/) override {}
  void thread_started() override {
    pthread_setname_np(pthread_self(), name_.c_str());
    provide_signal_stack();
  }
  void thread_terminates() override {}

 private:
  std::string name_;
};

}  // namespace

struct Scheduler::System {
  void start(std::size_t count, const std::string& name) {
    threads = count;
    if (threads > 0) {
      use_worker_pool(config);
    } else {
      config.set("scheduler.policy", caf::atom("testing"));
    }
    config.set("scheduler.max-threads", std::max<std::size_t>(threads, 1));
    config.set("scheduler.max-throughput", 8);
    config.add_thread_hook<ThreadNamer>(name);
    caf.emplace(config);
    detach_thread_from_caf();
    // `stop_actors` waits for ours, and a user's stray child must not hold up the end.
    caf->await_actors_before_shutdown(false);
  }

  [[nodiscard]] bool is_stepped() const { return manual && manual->threads == 0; }

  /// Requires `living_mutex`.
  void close_mailboxes() {
    stopping = true;
    for (const auto& mailbox : living) close(*mailbox);
  }

  /// Manual only.
  void count_messages(int change) {
    const std::scoped_lock lock{idle_mutex};
    if (change > 0) ++sent;
    unhandled += change;
    if (unhandled == 0 || awaiting > 0) idle.notify_all();
  }

  /// Stepped only.
  caf::scheduler::test_coordinator& stepper() {
    return static_cast<caf::scheduler::test_coordinator&>(caf->scheduler());
  }

  caf::actor_system_config config;
  std::size_t threads = 0;

  std::optional<Manual> manual;
  std::mt19937_64 random;
  std::atomic<Micros> elapsed{Micros{0}};
  std::mutex idle_mutex;
  std::condition_variable idle;
  std::int64_t unhandled = 0;
  std::uint64_t sent = 0;
  int awaiting = 0;
  /// CAF's stepper is not thread-safe, and answers come from any thread, so messages wait here for it.
  std::vector<std::pair<caf::actor, Envelope>> posted;
  std::multimap<Micros, std::pair<std::shared_ptr<Mailbox>, std::unique_ptr<Letter>>> delayed;

  std::mutex living_mutex;
  std::condition_variable emptied;
  std::set<std::shared_ptr<Mailbox>> living;
  bool stopping = false;

  std::optional<caf::actor_system> caf;
};

/// A CAF handle must not outlive its system, so references share this instead, and closing empties it.
class Mailbox : public std::enable_shared_from_this<Mailbox> {
 public:
  void send(const caf::actor& to, Envelope envelope) const {
    if (system->manual) system->count_messages(1);
    if (!system->is_stepped()) return caf::anon_send(to, std::move(envelope));
    const std::scoped_lock lock{system->idle_mutex};
    system->posted.emplace_back(to, std::move(envelope));
  }

  std::mutex mutex;
  caf::actor handle;
  Scheduler::System* system = nullptr;
};

void post(Mailbox& mailbox, std::unique_ptr<Letter> letter, Micros delay) {
  const std::scoped_lock lock{mailbox.mutex};
  if (!mailbox.handle) return;
  if (delay.count() <= 0) return mailbox.send(mailbox.handle, Envelope{std::move(letter)});
  Scheduler::System& system = *mailbox.system;
  if (system.manual) {
    const std::scoped_lock timers{system.idle_mutex};
    system.delayed.emplace(system.elapsed.load() + delay,
                           std::pair{mailbox.shared_from_this(), std::move(letter)});
    return;
  }
  auto& clock = system.caf->clock();
  clock.schedule_message(
      clock.now() + delay, caf::actor_cast<caf::strong_actor_ptr>(mailbox.handle),
      caf::make_mailbox_element(nullptr, caf::make_message_id(), {}, Envelope{std::move(letter)}));
}

void close(Mailbox& mailbox) {
  const std::scoped_lock lock{mailbox.mutex};
  if (mailbox.handle) mailbox.send(std::exchange(mailbox.handle, nullptr), Envelope{});
}

const Actor* acting_actor() { return acting; }

std::string current_exception_text() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

void detach_thread_from_caf() { CAF_SET_LOGGER_SYS(nullptr); }

Scheduler::Scheduler(const Threads& threads) : system_(std::make_unique<System>()) {
  system_->start(std::max<std::size_t>(threads.count, 1), threads.name);
}

Scheduler::Scheduler(const Manual& manual) : system_(std::make_unique<System>()) {
  system_->manual = manual;
  system_->random.seed(manual.seed);
  system_->start(manual.threads, "millrace-test");
}

Scheduler::~Scheduler() { stop_actors(); }

std::shared_ptr<Mailbox> Scheduler::adopt(std::unique_ptr<Actor> actor) {
  auto mailbox = std::make_shared<Mailbox>();
  mailbox->system = system_.get();
  actor->mailbox_ = mailbox;
  actor->scheduler_ = this;
  // The actor is an argument, since CAF follows a null pointer for a function that has none.
  auto behavior = [mailbox](caf::event_based_actor* self, Actor* state) -> caf::behavior {
    return {[mailbox, state, self](const Envelope& envelope) {
      System& system = *mailbox->system;
      if (envelope.letter) {
        acting = state;
        try {
          envelope.letter->deliver(*state);
        } catch (...) {
          state->on_exception(current_exception_text());
        }
        acting = nullptr;
      } else {
        // Destroyed here, since CAF may keep a behaviour until the last delayed message has come due.
        std::default_delete<Actor>{}(state);
        self->quit();
        const std::scoped_lock lock{system.living_mutex};
        system.living.erase(mailbox);
        if (system.living.empty()) system.emptied.notify_all();
      }
      if (system.manual) system.count_messages(-1);
    }};
  };
  const std::scoped_lock lock{system_->living_mutex};
  mailbox->handle = system_->caf->spawn(behavior, actor.release());
  detach_thread_from_caf();
  system_->living.insert(mailbox);
  if (system_->stopping) close(*mailbox);
  ActorRef<Actor>{mailbox}.send(&Actor::on_start);
  return mailbox;
}

void Scheduler::stop_actors() {
  std::unique_lock lock{system_->living_mutex};
  system_->close_mailboxes();
  if (!is_manual()) return system_->emptied.wait(lock, [&] { return system_->living.empty(); });
  lock.unlock();
  run_until_idle();
  system_->delayed.clear();
}

bool Scheduler::try_stop_actors(Micros timeout) {
  std::unique_lock lock{system_->living_mutex};
  system_->close_mailboxes();
  return system_->emptied.wait_for(lock, timeout, [&] { return system_->living.empty(); });
}

void Scheduler::replace_blocked_threads() { replace_blocked_workers(*system_->caf); }

Micros Scheduler::get_longest_run_time() const { return get_longest_worker_run_time(*system_->caf); }

Timestamp Scheduler::wall_time() const {
  using std::chrono::duration_cast, std::chrono::milliseconds;
  if (is_manual()) return system_->manual->wall_time + duration_cast<milliseconds>(steady_time()).count();
  return system_time();
}

void Scheduler::set_wall_time(Timestamp time) { system_->manual->wall_time += time - wall_time(); }

Micros Scheduler::steady_time() const {
  if (is_manual()) return system_->elapsed;
  return std::chrono::duration_cast<Micros>(get_time_since_boot());
}

std::size_t Scheduler::threads() const { return system_->threads; }

bool Scheduler::is_manual() const { return system_->manual.has_value(); }

caf::actor_system& Scheduler::system() const { return *system_->caf; }

void Scheduler::count_awaiting(int change) {
  if (!is_manual()) return;
  const std::scoped_lock lock{system_->idle_mutex};
  system_->awaiting += change;
}

bool Scheduler::run_until_answered(Micros patience) {
  while (true) {
    run_until_idle();
    std::unique_lock lock{system_->idle_mutex};
    if (system_->unhandled > 0) continue;
    if (system_->awaiting == 0) return true;
    const auto has_news = [this, seen = system_->sent] { return system_->sent != seen; };
    if (!system_->idle.wait_for(lock, patience, has_news)) return false;
  }
}

bool Scheduler::run_one() {
  if (!system_->is_stepped()) return false;
  std::unique_lock lock{system_->idle_mutex};
  auto posted = std::exchange(system_->posted, {});
  lock.unlock();
  for (auto& [to, envelope] : posted) caf::anon_send(to, std::move(envelope));
  auto& coordinator = system_->stepper();
  auto& ready = coordinator.jobs;
  if (ready.empty()) return false;
  if (system_->manual->seed != 0) std::swap(ready.front(), ready[system_->random() % ready.size()]);
  return coordinator.try_run_once();
}

void Scheduler::run_until_idle() {
  while (run_one()) {
  }
  if (system_->is_stepped()) return;
  std::unique_lock lock{system_->idle_mutex};
  system_->idle.wait(lock, [&] { return system_->unhandled == 0; });
}

void Scheduler::advance(Micros span) {
  if (system_->is_stepped()) system_->stepper().clock().advance_time(span);
  std::unique_lock lock{system_->idle_mutex};
  const Micros now = system_->elapsed = system_->elapsed.load() + span;
  while (!system_->delayed.empty() && system_->delayed.begin()->first <= now) {
    auto [mailbox, letter] = std::move(system_->delayed.extract(system_->delayed.begin()).mapped());
    lock.unlock();
    post(*mailbox, std::move(letter), Micros{0});
    lock.lock();
  }
}

}  // namespace millrace::detail
