#include "millrace/app/repair/move_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "millrace/runtime/log/read_to_end.hpp"
#include "millrace/runtime/log/rules.hpp"

namespace millrace::detail {
namespace {

using Outcome = MoveItem::Outcome;
using Topics = std::map<std::string, StreamsApplication::Topic>;

/// `name` may also be that of the topic.
const Topics::value_type* find_named(const Topics& topics, const std::string& name) {
  const auto found = std::ranges::find_if(
      topics, [&](const auto& each) { return each.first == name || each.second.info.name == name; });
  return found == topics.end() ? nullptr : &*found;
}

class Planner {
 public:
  Planner(Log& log, const Layout& ours, const StreamsApplication& theirs, const TakeOverOptions& options)
      : log_(log), ours_(ours), theirs_(theirs), options_(options) {
    for (const std::string& pair : options.carry) add_alias(pair);
    for (const StageLayout& stage : ours.stages) {
      for (const auto& [source, topic] : stage.inputs) {
        if (plan_.nodes[source].role == Role::source) plan_input(ours.topics.at(topic));
      }
    }
    for (const auto& [name, store] : plan_.stores) plan_store(store);
    for (const auto& [name, topic] : theirs.repartitions) plan_unread(name, topic);
    name_the_rest();
    for (const std::string& name : options.leave) {
      if (std::ranges::count(move_.items, name, &MoveItem::name) == 0 &&
          find_named(theirs.repartitions, name) == nullptr)
        throw SetupError{fmt::format("--leave {}: that is no store, input or repartition of theirs", name)};
    }
  }

  [[nodiscard]] const MovePlan& result() const { return move_; }

 private:
  void add_alias(const std::string& pair) {
    const std::size_t split = pair.find('=');
    const std::string own = pair.substr(0, split);
    const std::string other = split == std::string::npos ? "" : pair.substr(split + 1);
    const auto* changelog = plan_.stores.contains(own) ? find_named(theirs_.changelogs, other) : nullptr;
    const auto* repartition =
        plan_.repartitions.contains(own) ? find_named(theirs_.repartitions, other) : nullptr;
    if (changelog == nullptr && repartition == nullptr) {
      throw SetupError{fmt::format(
          "--carry {}: give a store or a repartition of this topology, '=', and the name of one of '{}'",
          pair, theirs_.id)};
    }
    if (changelog != nullptr) changelog_of_[own] = changelog->first;
    if (repartition != nullptr) repartition_for_[repartition->first] = own;
    // Kafka Streams names an aggregate's repartition after its store, as Millrace does.
    if (changelog != nullptr) repartition_for_.try_emplace(changelog->first, own);
  }

  [[nodiscard]] bool is_left(const std::string& name) const {
    return std::ranges::count(options_.leave, name) > 0;
  }

  /// It blocks the take-over, unless the user has accepted the loss.
  void object(MoveItem item, const std::string& problem, const std::string& if_left) {
    const bool accepted = is_left(item.name) || (!item.source.empty() && is_left(item.source));
    item.outcome = accepted ? Outcome::left : Outcome::blocked;
    item.note = accepted ? fmt::format("{}; {}", problem, if_left)
                         : fmt::format("{}. With --leave {}, {}", problem, item.name, if_left);
    move_.items.push_back(std::move(item));
  }

  void plan_input(const TopicInfo& topic) {
    std::vector<std::string> offsets;
    std::string problem;
    bool has_records = false;
    bool was_read = false;
    for (const Range& range : ranges_of(log_, topic, End::written)) {
      has_records = has_records || range.end > range.from;
      const auto read = theirs_.offsets.find(range.partition);
      offsets.push_back(read == theirs_.offsets.end() ? "none" : std::to_string(read->second));
      if (read == theirs_.offsets.end()) continue;
      was_read = true;
      if (read->second >= range.from && read->second <= range.end) {
        move_.positions.push_back({range.partition, read->second});
        read_so_far_[topic.name].push_back({range.partition, range.from, read->second});
        continue;
      }
      problem = fmt::format("their offset {} is outside {}, which runs from {} to {}", read->second,
                            name_of(range.partition), range.from, range.end);
    }
    if (has_records && !was_read) problem = "their group has no offset in it";
    MoveItem item{"input", topic.name};
    if (!problem.empty()) return object(item, problem, "it starts there where --start-from says");
    item.note = fmt::format("at the offsets {}", fmt::join(offsets, ", "));
    move_.items.push_back(std::move(item));
  }

  void plan_store(const StoreSpec& store) {
    MoveItem item{"store", store.name};
    if (has_no_counterpart(store)) return;
    const auto refuse = [&](const std::string& problem) { object(item, problem, "it starts empty"); };
    const Portability how = portability_of(plan_, store);
    if (!how.obstacle.empty()) return refuse(how.obstacle);
    if (is_left(store.name)) return refuse("as asked");

    Copy copy{.ranges = {},
              .to = ours_.changelog_topic(store.name),
              .how = how,
              .forms = store.forms,
              .key_serde = store.key_serde,
              .value_serde = store.value_serde,
              .store = &store};
    const auto* changelog =
        find_named(theirs_.changelogs, changelog_of_.try_emplace(store.name, store.name).first->second);
    if (changelog == nullptr) {
      const PlannedNode* source = copied_source(plan_, store);
      if (source == nullptr)
        return refuse(
            fmt::format("they have no store of this name: give its name as --carry {}=NAME", store.name));
      item.source = source->topics.front();
      item.note = "rebuilt from the table's topic, up to their offsets";
      copy.ranges = read_so_far_[item.source];
      copy.forms = source->forms;
      return add(std::move(item), std::move(copy));
    }

    const TopicInfo& topic = changelog->second.info;
    const std::int32_t tasks = ours_.stages[plan_.stage_of_store(store.name)].tasks;
    if (topic.cleanup != Cleanup::compact)
      return refuse(
          fmt::format("'{}' expires its rows, so it is no key-value store's changelog", topic.name));
    if (how.placing == Placing::same_partition && topic.partitions != tasks)
      return refuse(
          fmt::format("'{}' has {} partitions, and this store {}", topic.name, topic.partitions, tasks));
    item.source = topic.name;
    copy.ranges = changelog->second.ranges;
    add(std::move(item), std::move(copy));
  }

  /// Offsets alone can't tell, since transactions' markers and aborted records take some.
  bool holds_records(const std::vector<Range>& ranges) {
    struct Found {};
    try {
      for (const auto& [partition, from, end] : ranges)
        read_range(log_, partition, from, end, [](const LogRecord&) { throw Found{}; });
    } catch (const Found&) {
      return true;
    }
    return false;
  }

  void plan_unread(const std::string& name, const StreamsApplication::Topic& topic) {
    if (!holds_records(topic.ranges)) return;
    const auto refuse = [&](const std::string& why) {
      object(
          {.kind = "topic", .name = name, .source = topic.info.name},
          fmt::format("it has unread records, {}. Let Kafka Streams read them, with its input stopped", why),
          "they are lost");
    };
    const std::string& own = repartition_for_.try_emplace(name, name).first->second;
    const auto repartition = plan_.repartitions.find(own);
    if (is_left(name) || is_left(topic.info.name)) return refuse("which are left as asked");
    if (repartition == plan_.repartitions.end())
      return refuse(fmt::format("and no repartition here has its name: see --carry OURS={}", name));
    const Portability how = portability_of(plan_, repartition->second);
    if (!how.obstacle.empty()) return refuse("but " + how.obstacle);
    const PlannedNode& source = plan_.nodes[repartition->second.source];
    add({.kind = "repartition",
         .name = own,
         .note = "not yet read by Kafka Streams",
         .source = topic.info.name},
        {.ranges = topic.ranges,
         .to = ours_.repartition_topic(own),
         .how = how,
         .forms = source.forms,
         .key_serde = source.key_serde,
         .value_serde = source.value_serde});
  }

  void add(MoveItem item, Copy copy) {
    copy.item = move_.items.size();
    move_.items.push_back(std::move(item));
    move_.copies.push_back(std::move(copy));
  }

  void name_the_rest() {
    for (const auto& [name, changelog] : theirs_.changelogs) {
      if (std::ranges::count(move_.items, changelog.info.name, &MoveItem::source) == 0)
        move_.items.push_back(
            {"topic", name, Outcome::left, "no store here takes its rows", changelog.info.name});
    }
    std::set<std::string> unread;
    for (const auto& [partition, offset] : theirs_.offsets) unread.insert(partition.topic);
    for (const MoveItem& item : move_.items) {
      if (item.kind == "input") unread.erase(item.name);
    }
    for (const auto& [name, repartition] : theirs_.repartitions) unread.erase(repartition.info.name);
    for (const std::string& topic : unread)
      move_.items.push_back({"topic", topic, Outcome::left, "they read it, and this topology does not"});
  }

  Log& log_;
  const Layout& ours_;
  const Plan& plan_ = *ours_.plan;
  const StreamsApplication& theirs_;
  const TakeOverOptions& options_;
  /// Their name for a store of ours, and our name for a repartition of theirs.
  std::map<std::string, std::string> changelog_of_;
  std::map<std::string, std::string> repartition_for_;
  std::map<std::string, std::vector<Range>> read_so_far_;
  MovePlan move_;
};

}  // namespace

bool MovePlan::is_blocked() const {
  return std::ranges::count(items, Outcome::blocked, &MoveItem::outcome) > 0;
}

MovePlan plan_move(Log& log, const Layout& ours, const StreamsApplication& theirs,
                   const TakeOverOptions& options) {
  return Planner{log, ours, theirs, options}.result();
}

}  // namespace millrace::detail
