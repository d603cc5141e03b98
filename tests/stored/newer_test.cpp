// Data in a newer format is refused by name, and left as it is.
#include <algorithm>
#include <tuple>

#include "millrace/app/pipelines/catalog.hpp"
#include "millrace/app/pipelines/folder.hpp"
#include "millrace/app/repair/replay.hpp"
#include "millrace/proto/pack.hpp"
#include "millrace/runtime/log/embedded/sqlite.hpp"
#include "millrace/runtime/log/local_registry.hpp"
#include "tests/cluster/checks.hpp"
#include "tests/stored/archive.hpp"
#include "tests/stored/files.hpp"

using namespace millrace;
using namespace millrace::detail;
using namespace rig;
using std::string;

namespace {

namespace fs = std::filesystem;

constexpr std::string_view newer_value = "c: that byte is version 99";
constexpr const char* repartition = "shop-millrace-words-repartition";

struct Newer : Archive {
  Newer() { unpack(); }

  void run_node() { start()->wait_until_idle(); }

  static void check_refusal(const std::function<void()>& use, const string& what) {
    BOOST_TEST(mentions(error_of(use), {what, "format version 99", "a newer Millrace"}));
  }

  /// Appends the record, which must not be trimmed, replaced or made a dead letter.
  void check_topic(const string& topic, const RecordView& record, const string& what,
                   const std::function<void()>& use) {
    const Offset place = end(topic);
    append(topic, record);
    const string before = read(topic, place).at(0);
    const Offset letters = end("letters");
    check_refusal(use, what);
    const Texts after = read(topic, place);
    BOOST_CHECK(after.at(0) == before);
    const auto has_its_key = [&](const string& other) {
      return other.starts_with(string{*record.key} + ": ");
    };
    if (record.key) BOOST_TEST(std::ranges::count_if(after, has_its_key) == 1);
    BOOST_TEST(end("letters") == letters);
    BOOST_TEST(rig.said("damaged") == 0U);
  }

  void check_node(const string& topic, const RecordView& record, const string& what) {
    check_topic(topic, record, what, [&] { run_node(); });
  }

  static void check_folder(const fs::path& folder, const string& what, const std::function<void()>& use) {
    const auto before = files_in(folder);
    check_refusal(use, what);
    BOOST_CHECK(files_in(folder) == before);
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(newer, Newer)

BOOST_AUTO_TEST_CASE(state_folder) {
  std::ofstream{state / "shop/state-format"} << "99\nand more\n";
  std::ofstream{state / "shop/rocksdb/CURRENT"} << "what this version would take for damage";
  check_folder(state, "the state folder", [&] { run_node(); });
}

BOOST_AUTO_TEST_CASE(embedded_log) {
  Sqlite{data / "log.sqlite"}.run("PRAGMA user_version = 99");
  const string before = contents(data / "log.sqlite");
  check_refusal([&] { run_node(); }, "the embedded log");
  BOOST_CHECK(contents(data / "log.sqlite") == before);
}

BOOST_AUTO_TEST_CASE(changelog) {
  check_node("shop-millrace-baskets-changelog", {"key", newer_value, 0}, "a store's row");
}

BOOST_AUTO_TEST_CASE(pack) { check_node(repartition, {{}, newer_value, 0}, "a repartition topic"); }

BOOST_AUTO_TEST_CASE(struct_in_a_pack) {
  RecordBuffer records;
  records.append({"key", newer_value, 0});
  string message;
  Pack{.body = records.bytes()}.write(message);
  check_node(repartition, {{}, message, 0}, "a stored struct");
}

BOOST_AUTO_TEST_CASE(positions) {
  check_node("shop-millrace-positions", {"orders/0", "\x08\x63", 0}, "shop-millrace-positions");
}

BOOST_AUTO_TEST_CASE(control_topic) {
  check_node("shop-millrace-control", {"manifest", newer_value, 0}, "the control topic");
}

BOOST_AUTO_TEST_CASE(journal_topic) {
  const string topic = journal().topic().name;
  check_topic(topic, {"id/other/commit", newer_value, 0}, topic,
              [&] { std::ignore = open_journaled(log().open_writer("heir")); });
}

BOOST_AUTO_TEST_CASE(dead_letter) {
  const string headers = encode_headers({{"millrace.version", "99"}});
  check_topic("letters", {"key", "value", 0, headers}, "a dead letter",
              [&] { replay_letters(log(), "shop", {}); });
}

BOOST_AUTO_TEST_CASE(replay_ledger) {
  check_topic("shop-millrace-replays", {"key", newer_value, 0}, "shop-millrace-replays",
              [&] { replay_letters(log(), "shop", {}); });
}

BOOST_AUTO_TEST_CASE(pipelines_topic) {
  check_topic("millrace-pipelines", {"stream/copy", newer_value, 0}, "pipelines' definitions",
              [&] { pipelines::change_catalog(log(), [](auto& catalog) { catalog.streams.clear(); }); });
}

BOOST_AUTO_TEST_CASE(pipelines_folder) {
  const pipelines::Folder folder{data / "stream"};
  fs::create_directory(folder.path());
  std::ofstream{folder.path() / "deployment"} << newer_value;
  check_folder(folder.path(), "deployment", [&] { std::ignore = folder.deployment(); });
}

BOOST_AUTO_TEST_CASE(local_registry) {
  const fs::path file = data / "schemas.sqlite";
  Sqlite{file}.run("PRAGMA user_version = 99");
  check_folder(data, "schemas.sqlite", [&] { open_local_registry(file)->schema_of(1, {}); });
}

BOOST_AUTO_TEST_SUITE_END()
