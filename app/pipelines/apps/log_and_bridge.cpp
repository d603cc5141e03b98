// The two built-in applications that are topologies.
#include <mutex>

#include "millrace/app/command/output.hpp"
#include "millrace/app/node.hpp"
#include "millrace/app/pipelines/apps/frame.hpp"
#include "millrace/app/pipelines/commands.hpp"
#include "millrace/app/stop_signals.hpp"
#include "millrace/runtime/dsl/topology.hpp"

namespace millrace::pipelines {
namespace {

using Bytes = std::optional<std::string>;

class Printer {
 public:
  explicit Printer(detail::TopicText formats) : formats_(std::move(formats)) {}

  // A line is out before its record's position is committed, so a crash may repeat it but can't lose it.
  void print(const Bytes& key, const Bytes& value) {
    const std::scoped_lock lock{mutex_};
    line_.clear();
    if (key) {
      append(formats_.key, key);
      line_ += " : ";
    }
    append(formats_.value, value);
    line_ += '\n';
    try {
      command::print(line_);
    } catch (const command::OutputClosed&) {
      detail::StopSignals::request();
      throw Unavailable{"standard output is closed"};
    }
  }

 private:
  void append(const detail::TextFormat& format, NullableBytes bytes) {
    text_.clear();
    try {
      format.append_text(text_, bytes);
    } catch (const FormatError& error) {
      text_ = std::string{*bytes} + " (" + error.what() + ")";
    }
    detail::append_inert(line_, text_);
  }

  detail::TopicText formats_;
  std::mutex mutex_;
  std::string text_;
  std::string line_;
};

void serve(Frame& frame, const Topology& topology) {
  frame.settings().http.listen = "127.0.0.1:0";
  Node node{topology, frame.settings()};
  const detail::StopSignals signals{[&] { node.stop(); }};
  node.start();
  frame.announce_ready();
  node.wait();
}

}  // namespace

void add_log_and_bridge(command::Command& root) {
  const command::Words settings{"start.from", "memory", "threads"};

  Frame& log = Frame::add(root, "log", "sink", "Print each record of the input as 'key : value'", settings);
  log.run([&log] {
    Printer printer{log.formats()};
    Topology topology{"log"};
    topology.stream<std::string, std::string>("input").foreach (
        [&printer](const Bytes& key, const Bytes& value) { printer.print(key, value); });
    serve(log, topology);
  });

  Frame& bridge = Frame::add(root, "bridge", "copy", "Copy the input to the output, exactly once", settings);
  bridge.run([&bridge] {
    const Bindings& bindings = bridge.settings().bindings;
    if (bindings.size() == 2 && bindings.at("input") == bindings.at("output"))
      throw SetupError{"a bridge from a topic to itself would fill it for ever"};
    Topology topology{"bridge"};
    topology.stream<std::string, std::string>("input").to("output");
    serve(bridge, topology);
  });
}

}  // namespace millrace::pipelines
