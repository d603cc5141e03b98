#include "millrace/actors/custom/directory.hpp"

#include <caf/actor_system.hpp>
#include <caf/scoped_actor.hpp>
#include <mutex>
#include <vector>

#include "millrace/actors/custom/actor_step.hpp"

namespace millrace {

struct ActorDirectory::State {
  struct Entry {
    detail::ActorStep* step;
    std::int32_t partition;
    caf::actor actor;
  };

  std::mutex mutex;
  /// Oldest first. While a task restarts, its partition may have two.
  std::vector<Entry> entries;
  std::vector<std::pair<std::type_index, caf::message>> kept;
};

ActorDirectory::ActorDirectory() : state_(std::make_shared<State>()) {}

std::size_t ActorDirectory::send_message(const caf::message& message) const {
  const std::scoped_lock lock{state_->mutex};
  for (const State::Entry& entry : state_->entries) entry.step->add_errand(message);
  return state_->entries.size();
}

void ActorDirectory::keep_message(std::type_index types, const caf::message& message) const {
  const std::scoped_lock lock{state_->mutex};
  std::erase_if(state_->kept, [&](const auto& each) { return each.first == types; });
  state_->kept.emplace_back(types, message);
  for (const State::Entry& entry : state_->entries) entry.step->add_errand(message);
}

caf::actor ActorDirectory::find(std::int32_t partition) const {
  const std::scoped_lock lock{state_->mutex};
  caf::actor newest;
  for (const State::Entry& entry : state_->entries) {
    if (entry.partition == partition) newest = entry.actor;
  }
  return newest;
}

void ActorDirectory::add(detail::ActorStep& step, std::int32_t partition, caf::actor actor) const {
  const std::scoped_lock lock{state_->mutex};
  state_->entries.push_back({&step, partition, std::move(actor)});
  for (const auto& [types, message] : state_->kept) step.add_errand(message);
}

void ActorDirectory::remove(const detail::ActorStep& step) const {
  const std::scoped_lock lock{state_->mutex};
  std::erase_if(state_->entries, [&](const State::Entry& entry) { return entry.step == &step; });
}

std::function<void(caf::message)> detail::blocking_requests_to(const caf::actor& actor,
                                                               std::chrono::milliseconds timeout) {
  if (!actor) throw SetupError("records can't be delivered to a null actor");
  return [actor, timeout, self = std::shared_ptr<caf::scoped_actor>{}](caf::message message) mutable {
    // Made on the thread that uses it, and hidden, so that the system does not wait for it to end.
    if (!self) self = std::make_shared<caf::scoped_actor>(actor->home_system(), true);
    std::optional<std::string> failure;
    (*self)
        ->request(actor, timeout, std::move(message))
        .receive([] {}, [&](caf::error& error) { failure = actor->home_system().render(error); });
    if (failure) throw Error("the subscribed actor did not take a record: " + *failure);
  };
}

}  // namespace millrace
