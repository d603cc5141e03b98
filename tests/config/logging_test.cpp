#include <google/protobuf/stubs/logging.h>
#include <sqlite3.h>
#include <unistd.h>

#include "millrace/app/config/library_logs.hpp"
#include "millrace/app/config/log_sink.hpp"
#include "tests/config/fixture.hpp"

namespace millrace::config_test {
namespace {

BOOST_FIXTURE_TEST_SUITE(logging, Configured)

BOOST_AUTO_TEST_CASE(a_line_stays_one_line_of_text) {
  const Diagnostics sink = detail::log_sink(logging());
  sink(Severity::debug, "left out");
  sink(Severity::info, "é\x1b[2J\r\nforged\xC2\x9B\xFF\xE2\x80");
  BOOST_TEST(lines == Strings{R"(é\x1b[2J\r\nforged\u009b\xff\xe2\x80)"}, boost::test_tools::per_element());
}

BOOST_AUTO_TEST_CASE(json_has_the_level_and_the_task) {
  const int saved = dup(STDERR_FILENO);
  BOOST_REQUIRE(std::freopen((path / "errors").c_str(), "w", stderr) != nullptr);
  detail::log_sink({.log_format = LogFormat::json})(Severity::warning, "task lines/3: \"a\"\x1b");
  std::fflush(stderr);
  dup2(saved, STDERR_FILENO);
  close(saved);
  std::string line;
  std::getline(std::ifstream{path / "errors"}, line);
  BOOST_TEST(line.starts_with(R"({"time":"2)"));
  BOOST_TEST(line.ends_with(R"(Z","level":"warning","task":"lines/3","message":"task lines/3: \"a\"\\x1b"})"),
             line);
}

BOOST_AUTO_TEST_CASE(the_libraries_lines_reach_the_sink) {
  const auto has_line = [&](const char* start) {
    const std::scoped_lock lock{mutex};
    return std::ranges::any_of(lines, [&](const std::string& line) { return line.starts_with(start); });
  };
  sqlite3_shutdown();
  detail::capture_global_logs(logging().diagnostics);
  GOOGLE_LOG(ERROR) << "one";
  sqlite3_log(SQLITE_CORRUPT, "two");
  detail::capture_global_logs([](Severity, std::string_view) {});
  BOOST_TEST(has_line("Protobuf: one"));
  BOOST_TEST(has_line("SQLite: two"));

  detail::open_rocksdb_backend(path / "state", 1 << 20, {});
  for (const auto& file : std::filesystem::recursive_directory_iterator{path / "state"}) {
    if (file.path().filename().string().starts_with("MANIFEST"))
      std::ofstream{file.path()} << "damaged, and longer than a header";
  }
  detail::open_rocksdb_backend(path / "state", 1 << 20, detail::rocksdb_log(logging().diagnostics));
  BOOST_TEST(has_line("RocksDB: "));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace millrace::config_test
