#include "millrace/app/repair/reset.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "millrace/app/repair/alone.hpp"
#include "millrace/app/repair/dry_run.hpp"
#include "millrace/app/repair/input_positions.hpp"
#include "millrace/app/repair/replay_ledger.hpp"
#include "millrace/cluster/data_loss_checks.hpp"
#include "millrace/cluster/manifest.hpp"
#include "millrace/proto/system_time.hpp"
#include "millrace/runtime/log/rules.hpp"
#include "millrace/runtime/task/positions.hpp"

namespace millrace::detail {
namespace {

using To = ResetOptions::To;

bool names(const std::string& selector, const TopicPartition& input) {
  return selector == input.topic || selector == fmt::format("{}/{}", input.topic, input.partition);
}

/// One reset, worked out from the log as it is now.
class Resetter {
 public:
  Resetter(const Settings& settings, const ResetOptions& options, const wire::Manifest& stored, Log& log)
      : settings_(settings), options_(options), stored_(stored), log_(log) {
    inputs_ = read_input_positions(log, settings.application_id, stored);
    std::erase_if(inputs_, [](const InputPosition& input) { return input.is_repartition; });
    if (options.to != To::first_start) check_options();
    list_moves();
    if (!options.keep_state) {
      list_deletions();
      warn_of_incomplete_tables();
    }
    report_.publishes_offsets = options.to != To::first_start;
  }

  [[nodiscard]] const ResetReport& report() const { return report_; }

  wire::Manifest apply(Writer& writer) {
    wire::Manifest manifest = stored_;
    if (!options_.keep_state) {
      // The positions go first: without them no node starts, so a reset that is cut short is noticed.
      for (const auto& deletion : report_.deletions) log_.remove({&deletion.topic, 1});
      manifest.clear_topics();
      manifest.clear_consumed();
      manifest.clear_take_over();
    }
    Transaction transaction{&writer};
    if (!report_.settled_letters.empty())
      ReplayLedger::settle_all(log_, settings_.application_id, *letters_, transaction);
    if (options_.to != To::first_start) add_positions(manifest, transaction);
    transaction.commit();
    if (report_.publishes_offsets) publish();
    return manifest;
  }

 private:
  void check_options() const {
    if (stored_.take_over() == wire::Manifest::BEGUN)
      throw SetupError{"a take-over is unfinished: run it again, or reset without a target to abandon it"};
    if (inputs_.empty())
      throw SetupError{"the application has not run, or its input topics are gone: it has nothing to move"};
    if (options_.keep_state && !has_its_positions()) {
      throw SetupError{
          "the application has no state to keep, or has lost its positions: reset it without "
          "--keep-state"};
    }
    for (const std::string& selector : options_.inputs) {
      const auto is_named = [&](const InputPosition& input) {
        return names(selector, input.range.partition);
      };
      if (std::ranges::any_of(inputs_, is_named)) continue;
      std::set<std::string> topics;
      for (const InputPosition& input : inputs_) topics.insert(input.topic.name);
      throw SetupError{fmt::format("'{}' is no input topic or partition of the application, which reads {}",
                                   selector, fmt::join(topics, ", "))};
    }
  }

  [[nodiscard]] bool has_its_positions() const {
    const auto topic = log_.find_topic(positions_.name);
    return topic && std::ranges::any_of(stored_.topics(), [&](const auto& entry) {
             return entry.topic() == topic->name && entry.topic_id() == topic->id;
           });
  }

  [[nodiscard]] bool is_chosen(const InputPosition& input) const {
    // A table that is not read from its start would lack its earlier rows.
    if (options_.inputs.empty()) return options_.keep_state || !input.is_table;
    return std::ranges::any_of(
        options_.inputs, [&](const std::string& selector) { return names(selector, input.range.partition); });
  }

  [[nodiscard]] Offset chosen_offset(const Range& range) const {
    if (options_.to == To::start) return range.from;
    if (options_.to == To::end) return range.end;
    if (options_.to == To::time) return log_.offsets_at({&range.partition, 1}, options_.at).front();
    if (options_.at >= range.from && options_.at <= range.end) return options_.at;
    throw SetupError{fmt::format("the offset {} is outside {}, which runs from {} to {}; see --input",
                                 options_.at, name_of(range.partition), range.from, range.end)};
  }

  void list_moves() {
    for (const InputPosition& input : inputs_) {
      auto& move = report_.moves.emplace_back(ResetReport::Move{input.range.partition, input.offset()});
      if (options_.to == To::first_start) continue;
      if (is_chosen(input)) {
        move.to = chosen_offset(input.range);
      } else {
        move.to = options_.keep_state ? move.from : input.range.from;
      }
    }
  }

  void list_deletions() {
    wire::Manifest::InternalTopic positions;
    positions.set_topic(positions_.name);
    std::vector doomed{positions};
    std::ranges::copy_if(stored_.topics(), std::back_inserter(doomed),
                         [&](const auto& entry) { return entry.topic() != positions_.name; });
    for (const auto& entry : doomed) {
      if (log_.find_topic(entry.topic())) report_.deletions.push_back({entry.topic(), title(entry)});
    }
    std::vector<std::string> topics;
    std::ranges::transform(report_.deletions, std::back_inserter(topics), &ResetReport::Deletion::topic);
    check_unread_records(log_, settings_.application_id, topics, settings_.discard_unread || options_.dry_run,
                         settings_.diagnostics, options_.dry_run ? End::stable : End::written);
    for (const InputPosition& input : inputs_) {
      if (input.is_table && input.range.partition.partition == 0)
        warn_if_table_is_truncated(log_, input.topic, settings_.diagnostics);
    }
    if (!stored_.dead_letter_topic().empty()) letters_ = log_.find_topic(stored_.dead_letter_topic());
    const auto has_records = [](const Range& range) { return range.from < range.end; };
    if (letters_ && std::ranges::any_of(ranges_of(log_, *letters_, End::stable), has_records))
      report_.settled_letters = letters_->name;
  }

  void warn_of_incomplete_tables() const {
    for (const InputPosition& input : inputs_) {
      if (!input.is_table || input.topic.cleanup == Cleanup::compact || input.range.from == 0) continue;
      settings_.diagnostics(
          Severity::warning,
          fmt::format(
              "{} is read as a table, is not compacted and starts at offset {}: after a reset the table "
              "lacks the rows that were last written before that offset. Write them to the topic again",
              name_of(input.range.partition), input.range.from));
    }
  }

  void add_positions(wire::Manifest& manifest, Transaction& transaction) {
    if (!options_.keep_state) {
      log_.create({&positions_, 1});
      auto& entry = *manifest.add_topics();
      entry.set_topic(positions_.name);
      entry.set_partitions(positions_.partitions);
      entry.set_topic_id(log_.find_topic(positions_.name).value_or(TopicInfo{}).id);
    }
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const auto& [input, from, to] = report_.moves[i];
      // An input that is not moved keeps its position, with the leader epoch that reveals a truncation.
      if (!to || (options_.keep_state && !is_chosen(inputs_[i]))) continue;
      stored::Position position = position_at(inputs_[i].topic, *to);
      if (const auto& old = inputs_[i].position; old && options_.keep_state)
        position.set_stream_time(old->stream_time());
      append_position(transaction.to({positions_.name, 0}), input, position, system_time());
    }
  }

  void publish() {
    std::vector<PartitionOffset> offsets;
    for (const auto& [input, from, to] : report_.moves) {
      if (to) offsets.push_back({input, *to});
    }
    try {
      log_.publish_offsets(settings_.application_id, offsets);
    } catch (const LogError& error) {
      report_.publishes_offsets = false;
      settings_.diagnostics(Severity::warning, fmt::format("the reset stands, but {}", error.what()));
    }
  }

  const Settings& settings_;
  const ResetOptions& options_;
  const wire::Manifest& stored_;
  Log& log_;
  TopicSpec positions_ = positions_topic_of(settings_.application_id);
  std::vector<InputPosition> inputs_;
  std::optional<TopicInfo> letters_;
  ResetReport report_;
};

}  // namespace

ResetReport reset(const Settings& settings, const ResetOptions& options) {
  if (options.to == To::first_start && (options.keep_state || !options.inputs.empty()))
    throw SetupError{"say where to go: --to-start, --to-end, --to-offset or --to-time"};
  if (options.dry_run) {
    const auto log = open_log_for_dry_run(settings);
    warn_of_registered_nodes(*log, settings);
    return Resetter{settings, options, stored_state(*log, settings.application_id).manifest, *log}.report();
  }
  ResetReport report;
  repair_alone(settings, [&](const wire::Manifest& stored, Log& log, Writer& writer) {
    Resetter resetter{settings, options, stored, log};
    wire::Manifest manifest = resetter.apply(writer);
    report = resetter.report();
    return manifest;
  });
  return report;
}

}  // namespace millrace::detail
