#include <absl/time/time.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <limits>

#include "millrace/app/command/commands.hpp"
#include "millrace/app/command/connection.hpp"
#include "millrace/app/command/formats.hpp"
#include "millrace/app/command/output.hpp"
#include "millrace/app/command/record_json.hpp"
#include "millrace/app/command/topic_reader.hpp"
#include "millrace/app/record_lines.hpp"
#include "millrace/runtime/log/rules.hpp"

namespace millrace::command {
namespace {

constexpr std::size_t print_bytes = std::size_t{256} << 10;

struct Consumption {
  std::string topic;
  ReadRange range;
  std::uint64_t count = std::numeric_limits<std::uint64_t>::max();
  std::string separator;
  std::optional<std::string> null;
  bool no_keys = false;
  bool details = false;
  bool keep_going = false;
};

class RecordPrinter {
 public:
  RecordPrinter(const Consumption& wish, const detail::TopicText& text, bool json)
      : wish_(wish), text_(text), json_(json), lines_(text, wish.separator) {
    lines_.set_null(wish.null);
  }

  /// False once it has printed enough.
  bool print_all(std::int32_t partition, std::span<const LogRecord> records) {
    for (const LogRecord& record :
         records.first(std::min<std::uint64_t>(records.size(), wish_.count - seen_))) {
      const std::size_t start = out_.size();
      try {
        append(partition, record);
      } catch (const FormatError& error) {
        out_.resize(start);
        flush();
        refuse(fmt::format("{}, offset {}: {}", detail::name_of({wish_.topic, partition}), record.offset,
                           error.what()));
      }
      ++seen_;
      if (out_.size() >= print_bytes) flush();
    }
    flush();
    if (!on_terminal_ && !wish_.range.follow) progress_.advance(records.size());
    return seen_ < wish_.count;
  }

  [[nodiscard]] bool passed_over_any() const { return passed_over_any_; }

 private:
  void flush() {
    print(out_);
    out_.clear();
  }

  void refuse(const std::string& cause) {
    if (!wish_.keep_going)
      throw Error{cause + "\nName another format, or pass over such records with --keep-going"};
    remark("passed over " + cause);
    passed_over_any_ = true;
  }

  void append(std::int32_t partition, LogRecord record) {
    if (wish_.no_keys) record.key.reset();
    if (json_) {
      const std::size_t start = out_.size();
      append_record_json(out_, text_, partition, record);
      if (on_terminal_) out_.replace(start, std::string::npos, inert(out_.substr(start)));
      out_ += '\n';
      return;
    }
    if (on_terminal_ && seen_ == 0 && text_.value.is_verbatim() && record.value &&
        record.value->starts_with('\0'))
      remark("These values are not text: try --value-format int64, or registry.");
    if (wish_.details) append_details(partition, record);
    lines_.append(out_, record, on_terminal_);
  }

  void append_details(std::int32_t partition, const LogRecord& record) {
    out_ += fmt::format("{}\t{}\t{}\t", partition, record.offset,
                        absl::FormatTime("%E4Y-%m-%dT%H:%M:%E3SZ", absl::FromUnixMillis(record.timestamp),
                                         absl::UTCTimeZone()));
    for (std::string_view comma; const auto& [name, value] : decode_headers(record.headers))
      detail::append_inert(out_.append(std::exchange(comma, ",")), value ? name + "=" + *value : name);
    out_ += '\t';
  }

  const Consumption& wish_;
  detail::TopicText text_;
  bool json_;
  detail::RecordLines lines_;
  bool on_terminal_ = isatty(STDOUT_FILENO) == 1;
  std::string out_;
  std::uint64_t seen_ = 0;
  bool passed_over_any_ = false;
  Progress progress_{"records read"};
};

/// So that `consume --follow | head` ends without waiting for another record.
bool output_has_no_reader() {
  pollfd output{STDOUT_FILENO, 0, 0};
  return poll(&output, 1, 0) > 0;
}

int consume(const Consumption& wish, const FormatNames& formats, Connection& connection, bool json) {
  if (wish.range.offset && wish.range.last) throw SetupError{"--offset and --last exclude each other"};
  RecordPrinter printer{wish, formats.of(connection.topic_use(wish.topic)), json};
  const TopicInfo topic = connection.topic(wish.topic);
  if (wish.count > 0)
    read_topic(connection.log(), topic, wish.range, std::bind_front(&RecordPrinter::print_all, &printer),
               output_has_no_reader);
  return printer.passed_over_any() ? 1 : 0;
}

}  // namespace

void add_consume_command(Command& root) {
  Command& command = root.subcommand("consume", "Print a topic's committed records");
  auto& wish = command.keep<Consumption>();
  command.argument("TOPIC", wish.topic, "By default it is read from its start to its end");
  command.flag("-f,--follow", wish.range.follow, "Wait for more at the end");
  command.option("-o,--offset", wish.range.offset, "N", "Start at this offset of each partition");
  command.option("-l,--last", wish.range.last, "N", "Start with the last N records of each partition");
  command.option("-n,--count", wish.count, "N", "Stop after N records");
  command.option("-p,--partition", wish.range.partitions, "N", "Read only this one; it may repeat");
  add_separator_option(command, wish.separator, "Follows a key; by default a tab");
  command.flag("--no-keys", wish.no_keys, "Print only values");
  command.flag("--details", wish.details, "Begin with partition, offset, time and headers");
  command.option("--null", wish.null, "TEXT", "Stands for a null value; by default null");
  command.flag("--keep-going", wish.keep_going, "Report a record that is not in its format, and go on");
  const FormatNames& formats = add_format_options(command);
  const bool& json = command.json_flag();
  Connection& connection = add_connection(command);
  command.set_footer(R"(Examples:
  millrace consume word-counts -V int64
  millrace consume orders --last 10 --follow -V registry --json)");
  command.run([&] { return consume(wish, formats, connection, json); });
}

}  // namespace millrace::command
