#include "millrace/app/pipelines/apps/frame.hpp"

#include <fmt/format.h>
#include <poll.h>

#include "millrace/app/command/output.hpp"
#include "millrace/app/config/log_sink.hpp"
#include "millrace/app/deployed.hpp"
#include "millrace/app/pipelines/programs.hpp"
#include "millrace/app/stop_signals.hpp"
#include "millrace/runtime/dsl/graph.hpp"

namespace millrace::pipelines {

Frame& Frame::add(command::Command& root, const std::string& name, const std::string& role,
                  const std::string& summary, command::Words settings) {
  const std::vector<BuiltIn> roles = built_in(name);
  const BuiltIn& app = *std::ranges::find(roles, role, &BuiltIn::role);
  command::Command& command =
      root.subcommand(name, "The built-in application '" + name + "' of pipelines").subcommand(role, summary);
  auto& frame = command.keep<Frame>();
  frame.command_ = &command;
  frame.name_ = name + "-" + role;
  if (app.reads) frame.inputs_ = {"input"};
  if (app.writes) frame.outputs_ = {"output"};
  if (app.reads != app.writes) frame.formats_ = &command::add_format_options(command);
  command.flag("--list-bindings", frame.lists_bindings_, "Print the names that --bind takes");
  command.option("--ready-fd", frame.ready_descriptor_, "N", "Write a line to this descriptor once it runs");
  settings.insert(settings.end(),
                  {"application.id", "bind", "create.topics", "partitions", "pattern.poll", "log.format"});
  frame.connection_ = &command::add_connection(command, settings);
  return frame;
}

void Frame::run(std::function<void()> serve) {
  command_->run([this, serve = std::move(serve)] {
    if (lists_bindings_) return command::print(detail::list_bindings(inputs_, outputs_));
    for (const auto& [name, topic] : settings().bindings) {
      if (!inputs_.contains(name) && !outputs_.contains(name))
        throw SetupError{fmt::format("there is nothing called '{}' to bind; see --list-bindings", name)};
    }
    if (settings().application_id.empty()) settings().application_id = topic_name() + "." + name_;
    detail::check_topic_part("application", settings().application_id);
    serve();
  });
}

std::string Frame::topic_name() const {
  const std::string& name = *(inputs_.empty() ? outputs_ : inputs_).begin();
  const auto bound = settings().bindings.find(name);
  return bound == settings().bindings.end() ? name : bound->second;
}

TopicInfo Frame::topic() const {
  const TopicSpec spec{topic_name(), settings().partitions};
  const bool is_missing = !log().find_topic(spec.name);
  if (is_missing && (connection_->is_embedded() || settings().create_topics)) log().create({&spec, 1});
  return connection_->topic(spec.name);
}

detail::TopicText Frame::formats() const { return formats_->of(connection_->topic_use(topic_name())); }

void Frame::announce_ready() { detail::announce_ready(std::exchange(ready_descriptor_, 0)); }

void Frame::say(Severity severity, const std::string& line) const {
  detail::log_sink(settings())(severity, line);
}

bool rest(std::chrono::milliseconds span) {
  pollfd stop{detail::StopSignals::descriptor(), POLLIN, 0};
  poll(&stop, 1, static_cast<int>(std::min<std::int64_t>(span.count(), std::numeric_limits<int>::max())));
  return !detail::StopSignals::requested();
}

void commit(Writer& writer, const std::vector<detail::Output>& outputs) {
  std::vector<Append> appends;
  appends.reserve(outputs.size());
  for (const detail::Output& output : outputs)
    appends.push_back({{output.topic, output.partition}, &output.records});
  if (!appends.empty()) writer.commit(appends);
}

}  // namespace millrace::pipelines
