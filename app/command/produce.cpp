#include <fmt/core.h>
#include <unistd.h>

#include "millrace/app/command/commands.hpp"
#include "millrace/app/command/connection.hpp"
#include "millrace/app/command/formats.hpp"
#include "millrace/app/command/output.hpp"
#include "millrace/app/command/record_json.hpp"
#include "millrace/app/command/topic_writer.hpp"
#include "millrace/app/line_reader.hpp"
#include "millrace/app/record_lines.hpp"
#include "millrace/app/stop_signals.hpp"

namespace millrace::command {
namespace {

using detail::StopSignals;

constexpr int interrupted = 130;

struct Production {
  std::string topic;
  Words files;
  std::string separator;
  std::optional<std::string> key;
  std::optional<std::string> null;
  /// Encoded.
  std::string headers;
  std::optional<std::int32_t> partition;
  bool from_json = false;
};

/// Turns lines into records for a writer.
class Producer {
 public:
  Producer(const Production& wish, const detail::TopicText& text, TopicWriter& writer)
      : wish_(wish), lines_(text, wish.separator), objects_(text), writer_(writer) {
    lines_.set_null(wish.null);
    blank_.headers = wish.headers;
    if (wish.key) blank_.key = text.key.from_text(*wish.key, key_);
  }

  void feed(detail::LineReader& reader) {
    const auto add = [&](std::string_view line) {
      RecordView record = blank_;
      if (!(wish_.from_json ? objects_.read(line, record) : lines_.read(line, record))) return;
      if (!warned_ && !detail::is_utf8(line)) {
        remark(reader.place() + " is not UTF-8; such bytes are written as they are");
        warned_ = true;
      }
      writer_.add(record, wish_.partition);
    };
    try {
      while (reader.read(StopSignals::descriptor(), add)) {
        writer_.send();
        if (!is_typed_) progress_.advance(writer_.committed() - progress_.done());
      }
    } catch (const FormatError& error) {
      throw Error{fmt::format("{}: {}", reader.place(), error.what())};
    }
  }

 private:
  const Production& wish_;
  detail::RecordLines lines_;
  JsonRecords objects_;
  TopicWriter& writer_;
  std::string key_;
  RecordView blank_;
  bool warned_ = false;
  bool is_typed_ = wish_.files.empty() && isatty(STDIN_FILENO) == 1;
  Progress progress_{"records written"};
};

TopicInfo find_or_make(const Production& wish, Connection& connection) {
  const TopicSpec spec{wish.topic, connection.settings.partitions};
  if (connection.settings.create_topics || connection.is_embedded())
    connection.log_or_new().create({&spec, 1});
  return connection.topic(wish.topic);
}

/// Whatever goes wrong with the input, the lines before it are written, and the error tells how many.
void write_all(const Production& wish, const detail::TopicText& text, std::list<detail::LineReader>& readers,
               TopicWriter& writer) {
  std::exception_ptr failure;
  try {
    Producer producer{wish, text, writer};
    for (detail::LineReader& reader : readers) producer.feed(reader);
  } catch (const Error&) {
    failure = std::current_exception();
  }
  try {
    writer.finish();
  } catch (const Error&) {
    remark(fmt::format("the first {} records were written, and some after them may have been",
                       writer.committed()));
    throw;
  }
  if (!failure) return;
  remark(fmt::format("records written before the error: {}", writer.committed()));
  std::rethrow_exception(failure);
}

int produce(const Production& wish, const FormatNames& formats, Connection& connection, bool json) {
  if (!wish.separator.empty() && (wish.key || wish.from_json))
    throw SetupError{"--key-separator goes with neither --key nor --from-json"};
  std::list<detail::LineReader> readers;
  for (const std::string& file : wish.files.empty() ? Words{"-"} : wish.files) readers.emplace_back(file);
  const detail::TopicText text = formats.of(connection.topic_use(wish.topic));
  // The broker works on the start of a commit while the rest of it is being queued.
  if (!connection.is_embedded()) connection.settings.kafka.emplace("linger.ms", "1");
  const TopicInfo topic = find_or_make(wish, connection);
  if (wish.files.empty() && isatty(STDIN_FILENO) == 1)
    remark("Type a record on each line, and Ctrl-D to end.");

  const StopSignals signals{[] {}};
  TopicWriter writer{connection.log(), topic, StopSignals::request};
  write_all(wish, text, readers, writer);
  if (json) {
    print(json_object({{"topic", wish.topic}, {"records", writer.committed()}}) + '\n');
  } else if (isatty(STDERR_FILENO) == 1 || StopSignals::requested()) {
    remark(fmt::format("records written to '{}': {}", wish.topic, writer.committed()));
  }
  return StopSignals::requested() ? interrupted : 0;
}

}  // namespace

void add_produce_command(Command& root) {
  Command& command = root.subcommand("produce", "Write lines of text to a topic");
  auto& wish = command.keep<Production>();
  command.argument("TOPIC", wish.topic, "On the embedded log it is made if need be");
  command.argument("FILE", wish.files, "By default standard input").required = false;
  add_separator_option(command, wish.separator, "What stands before it in a line is the key");
  command.option("-k,--key", wish.key, "TEXT", "The key of every record");
  command.add({.names = "-H,--header",
               .kind = "NAME=VALUE",
               .help = "A header for every record; it may repeat",
               .take =
                   [&wish](const std::string& header) {
                     const std::size_t equals = header.find('=');
                     if (equals == 0 || equals == std::string::npos) throw SetupError{"expects NAME=VALUE"};
                     append_header(wish.headers, header.substr(0, equals), header.substr(equals + 1));
                   },
               .repeats = true});
  command.option("-p,--partition", wish.partition, "N", "By default a key chooses one, as in Java");
  command.option("--null", wish.null, "TEXT", "Stands for a null key or value");
  command.flag("--from-json", wish.from_json, "Lines are records as `consume --json` prints them");
  const FormatNames& formats = add_format_options(command);
  const bool& json = command.json_flag();
  Connection& connection = add_connection(command, {"create.topics", "partitions"});
  // Transactions would ask for further rights, and put markers between the records.
  connection.settings.guarantee = Guarantee::at_least_once;
  command.set_footer(R"(Examples:
  millrace produce lines book.txt
  echo 'alice:42' | millrace produce scores -s : -V int64 -H source=shell)");
  command.run([&] { return produce(wish, formats, connection, json); });
}

}  // namespace millrace::command
