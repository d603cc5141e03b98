// Queries of an idle node with four partitions: in the process, over HTTP, and from the command.
#include <curl/curl.h>
#include <fmt/core.h>

#include <thread>

#include "job.hpp"

namespace width {
namespace {

constexpr Timestamp written_at = 1'700'000'000'000;
constexpr Number page_rows = 10;

enum class Kind : std::uint8_t { key_value, window, session, versioned };

/// A node whose store "rows" has each key's number as its value.
struct Served {
  Served(Kind kind, Number count) : keys(count), node(topology_of(kind), settings(folder)) {
    node.start();
    std::vector<millrace::Record<Key, Number>> records;
    records.reserve(keys);
    for (Number number = 0; number < keys; ++number) records.push_back({key_of(number), number, written_at});
    node.write_all("left", records);
    node.wait_until_idle();
  }

  static millrace::Settings settings(const Folder& folder) {
    millrace::Settings settings = settings_in(folder, 4);
    settings.http.listen = "127.0.0.1:0";
    return settings;
  }

  static millrace::Topology topology_of(Kind kind) {
    millrace::Topology topology{"width"};
    const auto sums_in = [&](auto windows) {
      stream_of(topology).group_by_key().windowed_by(windows).reduce(std::plus<>{}, "rows");
    };
    switch (kind) {
      case Kind::key_value: table_of(topology).materialize("rows"); break;
      case Kind::window: sums_in(millrace::TumblingWindows{.size = 1s, .grace = 0s}); break;
      case Kind::session: sums_in(millrace::SessionWindows{.gap = 1s, .grace = 0s}); break;
      case Kind::versioned: table_of(topology).versioned(1s, "rows"); break;
    }
    return topology;
  }

  /// The body of a GET, on one connection for all.
  std::string get(const std::string& path) const {
    std::string body;
    const auto append = [](char* bytes, std::size_t /*one*/, std::size_t size, void* to) {
      static_cast<std::string*>(to)->append(bytes, size);
      return size;
    };
    uncounted([&] {
      curl_easy_setopt(client.get(), CURLOPT_URL, (node.http_url() + path).c_str());
      curl_easy_setopt(client.get(), CURLOPT_PROXY, "");
      curl_easy_setopt(client.get(), CURLOPT_FAILONERROR, 1L);
      curl_easy_setopt(client.get(), CURLOPT_WRITEFUNCTION, +append);
      curl_easy_setopt(client.get(), CURLOPT_WRITEDATA, &body);
      check(curl_easy_perform(client.get()) == CURLE_OK, "the request failed");
    });
    return body;
  }

  Number keys;
  Folder folder;
  millrace::Node node;
  std::unique_ptr<CURL, void (*)(CURL*)> client{curl_easy_init(), curl_easy_cleanup};
};

/// Asks about the key with this number, and returns whether the answer is right.
using Ask = bool (*)(Served&, Number);

void add_calls(Cases& cases, const std::string& name, Number records_per_call, Ask ask,
               Kind kind = Kind::key_value) {
  const auto run = [=](Size size) {
    Served served{kind, size.keys};
    const auto ask_once = [&](Number call) {
      check(ask(served, call * 7919 % (size.keys - page_rows)), "the answer is wrong");
    };
    ask_once(0);
    const Number calls = std::max<Number>(size.records / records_per_call, 1);
    return cost_of(calls, [&] {
      for (Number call = 0; call < calls; ++call) ask_once(call);
    });
  };
  cases.push_back({name, "call", run});
}

/// The function reads all the rows, and returns how many there were.
void add_scan(Cases& cases, const std::string& name, Number (*scan)(Served&), Kind kind = Kind::key_value) {
  const auto run = [=](Size size) {
    Served served{kind, size.keys};
    const Number scans = std::clamp<Number>(size.records / size.keys / 2, 1, 10);
    return cost_of(scans * size.keys, [&] {
      for (Number done = 0; done < scans; ++done) check(scan(served) == size.keys, "rows are missing");
    });
  };
  cases.push_back({name, "row", run});
}

Number count_in(std::string_view text, std::string_view part) {
  Number count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

bool has_row(const std::string& page, Number number) {
  return count_in(page, fmt::format(R"("key":"{}","value":"{}")", key_of(number), number)) == 1;
}

Number read_pages(Served& served) {
  constexpr std::string_view mark = R"("next":")";
  Number rows = 0;
  for (std::string after;;) {
    const std::string page = served.get("/api/v1/stores/rows?limit=10000" + after);
    rows += count_in(page, R"("key":)");
    const auto next = page.rfind(mark);
    if (next == std::string::npos) return rows;
    const auto start = next + mark.size();
    after = "&after=" + page.substr(start, page.find('"', start) - start);
  }
}

auto rows_of(Served& served) { return served.node.store<Key, Number>("rows"); }

void add_node_queries(Cases& cases) {
  add_calls(cases, "query: get", 200,
            [](Served& served, Number n) { return rows_of(served).get(key_of(n)) == n; });
  add_calls(cases, "query: get of an absent key", 400,
            [](Served& served, Number n) { return !rows_of(served).get(key_of(n) + "?"); });
  add_calls(cases, "query: a range of 10", 400, [](Served& served, Number n) {
    const auto rows = rows_of(served).range(key_of(n), "z", {.limit = page_rows});
    return std::ssize(rows) == page_rows && rows.back().second == n + page_rows - 1;
  });
  add_calls(
      cases, "query: window get", 200,
      [](Served& served, Number n) {
        return served.node.window_store<Key, Number>("rows").get(key_of(n), written_at) == n;
      },
      Kind::window);
  add_calls(
      cases, "query: session fetch", 200,
      [](Served& served, Number n) {
        return served.node.session_store<Key, Number>("rows").fetch(key_of(n)).at(0).second == n;
      },
      Kind::session);
  add_calls(
      cases, "query: versioned get", 200,
      [](Served& served, Number n) {
        return served.node.versioned_store<Key, Number>("rows").get(key_of(n), written_at).value().value == n;
      },
      Kind::versioned);
  add_scan(cases, "query: all", [](Served& served) -> Number { return std::ssize(rows_of(served).all()); });
  add_scan(
      cases, "query: all windows",
      [](Served& served) -> Number {
        return std::ssize(served.node.window_store<Key, Number>("rows").all());
      },
      Kind::window);
}

/// The node is never without work, so each answer waits for a commit.
Cost time_under_load(Size size) {
  Served served{Kind::key_value, size.keys};
  const std::jthread writer{[&](const std::stop_token& stop) {
    std::vector<millrace::Record<Key, Number>> records;
    records.reserve(32);
    for (Number number = 0; number < 32; ++number) records.push_back({key_of(number), number, written_at});
    while (!stop.stop_requested()) served.node.write_all("left", records);
  }};
  const Number calls = size.records / 4000;
  return cost_of(calls, [&] {
    for (Number call = 0; call < calls; ++call)
      check(rows_of(served).all({.limit = page_rows}).back().second == page_rows - 1, "the answer is wrong");
  });
}

void add_remote_queries(Cases& cases) {
  add_calls(cases, "http: a key", 400, [](Served& served, Number n) {
    return has_row(served.get("/api/v1/stores/rows?key=" + key_of(n)), n);
  });
  add_calls(cases, "http: a range of 10", 1000, [](Served& served, Number n) {
    return has_row(served.get("/api/v1/stores/rows?limit=10&from=" + key_of(n)), n + page_rows - 1);
  });
  add_scan(cases, "http: all pages", read_pages);
  add_calls(cases, "http: status", 1000, [](Served& served, Number /*n*/) {
    return count_in(served.get("/api/v1/status"), R"("state":"running")") == 4;
  });
  add_calls(cases, "http: metrics", 1000,
            [](Served& served, Number /*n*/) { return count_in(served.get("/metrics"), "\nmillrace_") > 4; });
  add_calls(cases, "command: query a key", 20'000, [](Served& served, Number n) {
    const std::string row = run_command(
        fmt::format("query width rows {} --data-dir '{}'", key_of(n), served.folder.path.string()));
    return count_in(row, std::to_string(n)) > 0;
  });
}

}  // namespace

void add_query_cases(Cases& cases) {
  add_node_queries(cases);
  cases.push_back({"query: a range of 10, during writes", "call", time_under_load});
  add_remote_queries(cases);
}

}  // namespace width
