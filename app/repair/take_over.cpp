#include "millrace/app/repair/take_over.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "millrace/app/config/connection.hpp"
#include "millrace/app/defaults.hpp"
#include "millrace/app/machinery.hpp"
#include "millrace/app/repair/alone.hpp"
#include "millrace/app/repair/copier.hpp"
#include "millrace/app/repair/dry_run.hpp"
#include "millrace/app/repair/input_positions.hpp"
#include "millrace/app/safe_text.hpp"
#include "millrace/cluster/manifest.hpp"
#include "millrace/proto/system_time.hpp"
#include "millrace/runtime/task/positions.hpp"

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;

void check_blank(const wire::Manifest& stored, const Layout& layout, Log& log) {
  if (!stored.topics().empty() && stored.take_over() == wire::Manifest::NONE) {
    throw SetupError{fmt::format(
        "the application '{}' has run, and has state of its own: --reset it first, or choose another "
        "--application-id",
        layout.application)};
  }
  for (const TopicSpec& spec : layout.internal_topics) {
    const auto is_it = [&](const auto& entry) { return entry.topic() == spec.name; };
    const auto topic = log.find_topic(spec.name);
    if (!topic || std::ranges::any_of(stored.topics(), is_it)) continue;
    if (std::ranges::any_of(ranges_of(log, *topic, End::written),
                            [](const Range& each) { return each.end > 0; })) {
      throw SetupError{fmt::format(
          "the topic '{}' holds records, and is not this application's: choose another --application-id",
          spec.name)};
    }
  }
}

/// It lists every topic that may be written, so that a reset or a second try deletes them all.
wire::Manifest begun(const wire::Manifest& stored, const Layout& layout) {
  wire::Manifest manifest = successor(stored, manifest_of(layout));
  for (const auto& entry : stored.topics()) {
    if (std::ranges::count(layout.internal_topics, entry.topic(), &TopicSpec::name) == 0)
      *manifest.add_topics() = entry;
  }
  manifest.set_take_over(wire::Manifest::BEGUN);
  return manifest;
}

Advance progress_lines(const Diagnostics& diagnostics) {
  using Clock = std::chrono::steady_clock;
  return [diagnostics, done = std::int64_t{0}, next = Clock::now() + 2s](std::int64_t more,
                                                                         std::int64_t total) mutable {
    done += more;
    if (Clock::now() < next) return;
    next = Clock::now() + 5s;
    diagnostics(Severity::info,
                fmt::format("read {} of {} offsets ({}%)", done, total, 100 * done / std::max(total, 1L)));
  };
}

void copy_all(MovePlan& move, const Layout& layout, const Settings& settings, Log& log, Writer* writer) {
  const TopicUse use{.registry = open_registry(settings), .patience = settings.timeout};
  RangeReader reader{log, progress_lines(settings.diagnostics)};
  for (const Copy& copy : move.copies) reader.expect(copy.ranges);
  Transaction transaction{writer};
  for (const Copy& copy : move.copies)
    move.items[copy.item].records = copy_records(copy, layout, use, reader, transaction);
  for (const auto& [input, offset] : move.positions) {
    append_position(transaction.to({layout.positions_topic(), 0}), input,
                    position_at(layout.topics.at(input.topic), offset), system_time());
  }
  transaction.commit();
}

}  // namespace

MovePlan take_over(const Graph& graph, Settings settings, const TakeOverOptions& options) {
  settings = completed(std::move(settings), graph.name());
  const WithoutSigpipe guard;
  const auto first_log = options.dry_run ? open_log_for_dry_run(settings) : open_log(settings);
  const StreamsApplication theirs{*first_log, options.from, options.dry_run};
  if (theirs.is_membership_unknown) {
    settings.diagnostics(Severity::warning,
                         fmt::format("the membership of the consumer group '{}' is unknown: with "
                                     "group.protocol=streams, only the real run can check it",
                                     theirs.id));
  }
  Intent intent = intent_of(settings, plan_of(graph, settings));
  if (options.dry_run) intent.create_with = 0;
  Layout layout = lay_out(intent, *first_log, settings.diagnostics);
  if (options.dry_run) {
    warn_of_registered_nodes(*first_log, settings);
  } else {
    check_stopped(*first_log, settings.application_id);
  }
  check_blank(stored_state(*first_log, settings.application_id).manifest, layout, *first_log);
  MovePlan move = plan_move(*first_log, layout, theirs, options);
  if (move.is_blocked()) return move;
  if (options.dry_run) {
    copy_all(move, layout, settings, *first_log, nullptr);
    return move;
  }

  repair_alone(settings, [&](const wire::Manifest& stored, Log& log, Writer& /*writer*/) {
    check_blank(stored, layout, log);
    return begun(stored, layout);
  });
  repair_alone(settings, [&](const wire::Manifest& stored, Log& log, Writer& writer) {
    if (stored.take_over() != wire::Manifest::BEGUN)
      throw Error{"the application was reset or taken over meanwhile, so nothing more was changed"};
    std::vector<std::string> topics;
    for (const auto& entry : stored.topics()) topics.push_back(entry.topic());
    log.remove(topics);
    attach_internal_topics(layout, log, true);
    copy_all(move, layout, settings, log, &writer);
    theirs.check_unchanged(log);
    wire::Manifest manifest = successor(stored, manifest_of(layout));
    manifest.set_take_over(wire::Manifest::FINISHED);
    return manifest;
  });
  return move;
}

std::string describe(const MovePlan& move, const TakeOverOptions& options) {
  constexpr std::array outcomes{"carried", "left", "blocked"};
  const bool changed = !options.dry_run && !move.is_blocked();
  std::vector<std::string> lines;
  for (const auto& [kind, name, outcome, note, source, records] : move.items) {
    const char* word = outcomes.at(static_cast<std::size_t>(outcome));
    if (options.json) {
      lines.push_back(
          fmt::format(R"({{"kind":"{}","name":{},"outcome":"{}","source":{},"records":{},"note":{}}})", kind,
                      json_quoted(name), word, source.empty() ? "null" : json_quoted(source), records,
                      json_quoted(note)));
      continue;
    }
    std::vector<std::string> details;
    if (outcome == MoveItem::Outcome::carried && !source.empty())
      details.push_back((move.is_blocked() ? "from " : fmt::format("{} records from ", records)) + source);
    if (!note.empty()) details.push_back(note);
    lines.push_back(inert(fmt::format("{:8} {} {}: {}", word, kind, name, fmt::join(details, ", "))));
  }
  if (options.json) return fmt::format("{{\"changed\":{},\"items\":[{}]}}\n", changed, fmt::join(lines, ","));
  return fmt::format("{}\n{}\n", fmt::join(lines, "\n"),
                     changed ? "Taken over. Start the application as usual." : "Nothing was changed.");
}

}  // namespace millrace::detail
