#include "tests/repair/desk.hpp"

#include <simdjson.h>

namespace rig {

using namespace millrace;

std::string Result::at(const std::string& pointer) const {
  simdjson::dom::parser parser;
  simdjson::dom::element found;
  if (parser.parse(out).at_pointer(pointer).get(found) != simdjson::SUCCESS)
    return "nothing at " + pointer + " in: " + out + err;
  return simdjson::minify(found);
}

std::unique_ptr<Process> Desk::begin_millrace(Words words) {
  words.insert(words.begin(), MILLRACE_COMMAND);
  return std::make_unique<Process>(words, folder / ("command-" + std::to_string(++processes_)));
}

std::unique_ptr<Process> Desk::begin(const std::string& command, const Words& words) {
  Words all{command, id};
  all.insert(all.end(), words.begin(), words.end());
  all.insert(all.end(), {"--data-dir", folder});
  if (!broker.empty()) all.insert(all.end(), {"--bootstrap-servers", broker});
  return begin_millrace(all);
}

Result Desk::finish(Process& process) {
  BOOST_REQUIRE(eventually([&] { return process.exit_code().has_value(); }, std::chrono::minutes{3}));
  return {process.wait(), process.output(), process.errors()};
}

Result Desk::order(const std::string& command, const Words& words) { return finish(*begin(command, words)); }

std::int64_t Desk::run(const Topology& topology, const std::string& store) {
  Settings chosen = settings();
  if (sends_letters) chosen.dead_letter_topic = topic("letters");
  Node node{topology, chosen};
  node.start();
  node.wait_until_idle();
  return total(node, store);
}

void Desk::append(const std::string& topic, std::int32_t partition, const std::vector<RecordView>& records) {
  if (!appender_) appender_ = log->open_writer(id + "-desk");
  RecordBuffer buffer;
  for (const RecordView& record : records) buffer.append(record);
  Append append{{topic, partition}, &buffer};
  appender_->commit({&append, 1});
}

bool Desk::exists(const std::string& name) const {
  const std::string whole = topic(name);
  return log->find_topic(whole).has_value();
}

}  // namespace rig
