#include "tests/stored/archive.hpp"

#include <fmt/core.h>

#include "millrace/runtime/log/embedded_log.hpp"
#include "millrace/runtime/log/read_to_end.hpp"

namespace rig {

using namespace millrace;

void Archive::unpack(int version) const {
  namespace fs = std::filesystem;
  fs::copy(fs::path{MILLRACE_FIXTURES} / std::to_string(version), data, fs::copy_options::recursive);
}

Log& Archive::log() {
  if (!log_) log_ = open_embedded_log(data / "log.sqlite");
  return *log_;
}

std::unique_ptr<Node> Archive::start() {
  Settings settings = rig.settings();
  settings.bootstrap_servers.clear();
  settings.data_dir = data;
  settings.state_dir = state;
  settings.partitions = 1;
  settings.dead_letter_topic = "letters";
  auto node = std::make_unique<Node>(shop(mischief), settings);
  node->start();
  return node;
}

void Archive::append(const std::string& topic, const RecordView& record) {
  RecordBuffer records;
  records.append(record);
  Append one{{topic, 0}, &records};
  log().open_writer("test")->commit({&one, 1});
}

Texts Archive::read(const std::string& topic, Offset from) {
  Texts texts;
  read_to_end(log(), {topic, 0}, from, [&](const LogRecord& record) {
    texts.push_back(
        fmt::format("{}: {}{}", record.key.value_or("null"), record.value.value_or("null"), record.headers));
  });
  return texts;
}

Offset Archive::end(const std::string& topic) {
  const TopicPartition partition{topic, 0};
  return log().ends({&partition, 1}, End::written).at(0);
}

detail::JournalSettings Archive::journal() {
  constexpr std::chrono::minutes lease{1};
  return {.application = "shop", .write_time = -lease, .lease = lease};
}

std::unique_ptr<Writer> Archive::open_journaled(std::unique_ptr<Writer> plain) {
  return detail::open_journaled_writer(log(), std::move(plain), journal(), "id");
}

}  // namespace rig
