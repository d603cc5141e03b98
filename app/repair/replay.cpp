#include "millrace/app/repair/replay.hpp"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>

#include "millrace/actors/bad_record.hpp"
#include "millrace/app/repair/replay_ledger.hpp"
#include "millrace/cluster/admin.hpp"

namespace millrace::detail {
namespace {

constexpr std::uint32_t letter_version = 1;

/// A dead letter's newest set of headers, which docs/formats/dead-letters.md describes.
struct DeadLetterRecord {
  std::string_view cause;
  std::string_view operator_name;
  TopicPartition source;
  Offset offset = 0;
  std::uint32_t index = 0;
  /// The source record as its task read it.
  RecordView original;
  /// Empty if the letter lacks the header, and then its hazards are unknown too.
  std::string_view application{};
  ReplayHazards hazards{};
};

std::optional<DeadLetterRecord> parse_letter(const RecordView& record) {
  std::map<std::string_view, std::string_view> set;
  DeadLetterRecord letter{.cause = {}, .operator_name = {}, .source = {}, .original = record};
  for (ByteReader headers{record.headers}; !headers.rest().empty();) {
    const std::size_t start = record.headers.size() - headers.rest().size();
    const std::string_view name = headers.take(headers.varint());
    if (name == "millrace.version") {
      set.clear();
      letter.original.headers = record.headers.substr(0, start);
    }
    set[name] = headers.nullable().value_or("");
  }
  const auto read_number = [&](std::string_view name, auto& number) {
    const std::string_view text = set[name];
    return absl::SimpleAtoi({text.data(), text.size()}, &number);
  };
  std::uint32_t version = 0;
  if (!read_number("millrace.version", version)) return std::nullopt;
  check_format_version("a dead letter", version, letter_version);
  letter.cause = set["millrace.cause"];
  letter.operator_name = set["millrace.operator"];
  letter.source.topic = set["millrace.topic"];
  letter.application = set["millrace.application"];
  letter.hazards = {.may_duplicate = set["millrace.may-duplicate"] == "1",
                    .may_overwrite = set["millrace.may-overwrite"] == "1"};
  const bool is_whole = read_number("millrace.partition", letter.source.partition) &&
                        read_number("millrace.offset", letter.offset) &&
                        read_number("millrace.index", letter.index);
  return is_whole ? std::optional{letter} : std::nullopt;
}

struct Target {
  TopicInfo topic;
  bool is_table = false;
  bool is_repartition = false;
  bool is_internal_message = false;
};

std::map<std::string, Target> targets_of(Log& log, const wire::Manifest& manifest) {
  std::map<std::string, Target> targets;
  for (const auto& stage : manifest.stages()) {
    for (const auto& input : stage.inputs()) {
      if (const auto topic = log.find_topic(input.topic()))
        targets[topic->name] = {*topic, input.table() || topic->needs_keys, input.partitions() == 0};
    }
  }
  for (const auto& entry : manifest.topics()) {
    if (const auto target = targets.find(entry.topic()); target != targets.end())
      target->second.is_internal_message = carries_pairs(entry.format());
  }
  return targets;
}

void check_append_topics(const ReplayOptions& options, const wire::Manifest& manifest) {
  for (const std::string& topic : options.append_to) {
    if (std::ranges::count(manifest.consumed(), topic) == 0)
      throw SetupError{fmt::format("--append-to {}: that is not an input topic of the application", topic)};
  }
}

/// Returns why the letter is not safe to replay with these options, if it is not.
std::optional<Fate> find_hold_reason(const DeadLetterRecord& letter, const Target& target,
                                     const ReplayOptions& options) {
  if (target.is_internal_message) return Fate::internal_message;
  if (letter.application.empty() && !options.unattributed) return Fate::unattributed;
  if ((target.is_table || letter.hazards.may_overwrite) && !options.tables) return Fate::table_update;
  if (letter.hazards.may_duplicate && !options.allow_duplicates) return Fate::partly_processed;
  if (!target.is_repartition && !std::ranges::contains(options.append_to, target.topic.name))
    return Fate::shared_topic;
  return std::nullopt;
}

class Replayer {
 public:
  Replayer(Log& log, const std::string& application, const wire::Manifest& manifest, const TopicInfo& letters,
           const ReplayOptions& options)
      : application_(application),
        options_(options),
        targets_(targets_of(log, manifest)),
        // First, since it settles what an earlier run left in doubt.
        writer_(options.dry_run ? nullptr : log.open_writer(application + "-replay")),
        ledger_(log, application, letters, !options.dry_run) {
    const std::vector<Range> ranges = ranges_of(log, letters, End::stable);
    RangeReader reader{log, options.advance};
    reader.expect(ranges);
    for (const Range& range : ranges) {
      const Offset settled_before = ledger_.settled_before(range.partition.partition);
      reader.read(range, [&](const LogRecord& record) { take(record, record.offset < settled_before); });
    }
    ledger_.forget_unasked(transaction_);
    transaction_.commit();
  }

  [[nodiscard]] const ReplayReport& report() const { return report_; }

 private:
  void take(const LogRecord& record, bool is_settled) {
    const std::optional<DeadLetterRecord> letter = parse_letter(record);
    if (!letter) return static_cast<void>(++report_[{Fate::not_a_letter}].letters);
    LetterCount& count =
        report_[{replay(*letter, is_settled), letter->source.topic, std::string{letter->operator_name}}];
    ++count.letters;
    count.last_cause = letter->cause;
  }

  Fate replay(const DeadLetterRecord& letter, bool is_settled) {
    if (!letter.application.empty() && letter.application != application_) return Fate::other_application;
    const auto found = targets_.find(letter.source.topic);
    if (found == targets_.end() || letter.source.partition < 0 ||
        letter.source.partition >= found->second.topic.partitions)
      return is_settled ? Fate::obsolete : Fate::not_an_input;
    const Target& target = found->second;
    // A reset makes repartition topics again, and their offsets then name other records.
    const std::string source =
        fmt::format("{} {} {} {} {}", target.is_repartition ? target.topic.id : target.topic.name,
                    letter.source.partition, letter.offset, letter.index, letter.original.timestamp);
    if (ledger_.has(source)) return Fate::replayed_before;
    if (is_settled) return Fate::obsolete;
    if (!options_.operator_name.empty() && letter.operator_name != options_.operator_name)
      return Fate::other_operator;
    if (const auto reason = find_hold_reason(letter, target, options_)) return *reason;

    if (target.is_repartition) {
      transaction_.add_packed(letter.source, letter.original);
    } else {
      transaction_.to(letter.source).append(letter.original);
    }
    ledger_.add(source, transaction_);
    transaction_.commit_if_full(letter.original);
    return Fate::replayed;
  }

  const std::string& application_;
  const ReplayOptions& options_;
  std::map<std::string, Target> targets_;
  std::unique_ptr<Writer> writer_;
  ReplayLedger ledger_;
  Transaction transaction_{writer_.get()};
  ReplayReport report_;
};

}  // namespace

ReplayReport replay_letters(Log& log, const std::string& application, const ReplayOptions& options) {
  const wire::Manifest manifest = Admin{log, application}.state().manifest;
  const std::string& name = options.topic.empty() ? manifest.dead_letter_topic() : options.topic;
  if (name.empty())
    throw SetupError{fmt::format("the application '{}' has no dead-letter topic: name one", application)};
  const std::optional<TopicInfo> letters = log.find_topic(name);
  if (!letters) throw SetupError{fmt::format("there is no topic '{}' in {}", name, log.description())};
  check_append_topics(options, manifest);
  return Replayer{log, application, manifest, *letters, options}.report();
}

}  // namespace millrace::detail
