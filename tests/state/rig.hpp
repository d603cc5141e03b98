#pragma once

#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <deque>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "millrace/proto/serde.hpp"
#include "millrace/state/backend.hpp"
#include "millrace/state/store.hpp"

namespace millrace::detail {

struct TemporaryFolder {
  TemporaryFolder() { BOOST_REQUIRE(mkdtemp(path.data()) != nullptr); }
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path); }

  std::string path = std::filesystem::temp_directory_path() / "millrace-state-XXXXXX";
};

/// A value that can't be copied or made without an argument.
struct Boxed {
  explicit Boxed(std::string_view given) : text(std::make_unique<std::string>(given)) {}
  std::unique_ptr<std::string> text;
};

struct BoxedSerde {
  static void write(const Boxed& value, std::string& out) { out += *value.text; }
  static Boxed read(std::string_view bytes) { return Boxed{bytes}; }
};

inline std::optional<std::string> text_of(const std::optional<Boxed>& value) {
  return value ? std::optional{*value->text} : std::nullopt;
}

inline void set_text(std::optional<Boxed>& value, const std::optional<std::string>& text) {
  value = text ? std::optional{Boxed{*text}} : std::nullopt;
}

inline auto says(const std::string& part) {
  return [part](const std::exception& error) { return std::string{error.what()}.contains(part); };
}

inline std::size_t count_rows(const Shard& shard) {
  std::size_t count = 0;
  for (const auto cursor = shard.scan({}, {}, false); cursor->valid(); cursor->next()) ++count;
  return count;
}

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  int below(int bound) { return static_cast<int>(engine_() % static_cast<unsigned>(bound)); }
  bool one_in(int times) { return below(times) == 0; }

  /// Keys that are empty, begin one another, and hold the bytes that the layouts treat specially.
  std::string key(int longest = 3) {
    std::string key;
    for (int size = below(longest + 1); size > 0; --size) key += std::string_view{"ab\0\1\xff", 5}[below(5)];
    return key;
  }
  std::string text() { return one_in(8) ? "" : std::to_string(engine_()); }

  StoreQuery query() {
    StoreQuery query;
    if (one_in(4)) query.key = key(2);
    if (one_in(3)) query.from = key();
    if (one_in(3)) query.to = key();
    if (one_in(4)) query.prefix = key(2);
    if (one_in(3)) query.limit = below(6);
    query.reverse = one_in(2);
    return query;
  }

 private:
  std::mt19937 engine_;
};

/// The answer to a query, given the rows that pass its conditions on time, in order.
inline std::vector<StoreRow> select(std::vector<StoreRow> rows, const StoreQuery& query) {
  std::erase_if(rows, [&](const StoreRow& row) {
    return row.key != query.key.value_or(row.key) || row.key < query.from.value_or(row.key) ||
           row.key > query.to.value_or(row.key) || !row.key.starts_with(query.prefix);
  });
  if (query.reverse) std::reverse(rows.begin(), rows.end());
  rows.resize(std::min(rows.size(), query.limit));
  return rows;
}

/// Plays the runtime for one store with one space: keeps its changelog, and writes its shard when told to.
template <class SpaceType>
class Rig {
 public:
  template <class... Arguments>
  Rig(const std::shared_ptr<Backend>& backend, std::size_t budget, Arguments... arguments)
      : shard(backend->shard("rig", 0, "id")),
        budget_(std::make_shared<CacheBudget>(budget)),
        make_space_([=, this] { space.emplace(*store, main_space, arguments...); }) {
    restart(true);
  }

  /// Returns the number of records logged.
  std::size_t seal() {
    SealedEpoch sealed = store->seal(0);
    const std::size_t count = sealed.changes.count();
    BOOST_REQUIRE_EQUAL(sealed.number, count > 0 ? changelog.size() + 1 - opened_at_ : 0);
    if (count > 0) changelog.push_back(std::move(sealed.changes));
    return count;
  }

  /// Writes all but the last `lag` epochs.
  void write(std::size_t lag = 0) {
    std::vector<const RecordBuffer*> tail;
    auto end = static_cast<std::size_t>(shard->offset());
    for (; end + lag < changelog.size(); ++end) tail.push_back(&changelog[end]);
    shard->write(tail, static_cast<Offset>(end));
    if (store) store->progress()->mark_written(end - opened_at_);
  }

  /// Loses all that is not sealed, and replays what the shard lacks.
  void restart(bool lose_shard) {
    space.reset();
    store.reset();
    if (lose_shard) shard->wipe();
    write();
    opened_at_ = changelog.size();
    store.emplace(shard, budget_, 1000);
    make_space_();
  }

  /// One of the things that may happen between two batches, or nothing.
  void disturb(Dice& dice) {
    if (dice.one_in(4)) store->trim();
    if (dice.one_in(12)) seal();
    if (dice.one_in(25)) write(dice.below(3));
    if (dice.one_in(500)) {
      seal();
      restart(dice.one_in(2));
    }
  }

  std::shared_ptr<Shard> shard;
  std::deque<RecordBuffer> changelog;
  std::optional<Store> store;
  std::optional<SpaceType> space;

 private:
  std::shared_ptr<CacheBudget> budget_;
  std::function<void()> make_space_;
  std::size_t opened_at_ = 0;
};

/// Runs a seeded test on both backends, with caches that hold nothing, a few keys, and everything.
inline void for_each_setting(const std::function<void(std::shared_ptr<Backend>, std::size_t, Dice&)>& test) {
  const TemporaryFolder folder;
  const auto rocksdb = open_rocksdb_backend(folder.path, 0);
  constexpr std::size_t budgets[] = {0, 3000, 1 << 20};
  for (unsigned seed = 0; seed < 24; ++seed) {
    BOOST_TEST_CONTEXT("seed " << seed) {
      Dice dice{seed};
      test(seed < 6 ? rocksdb : open_memory_backend(), budgets[seed % 3], dice);
    }
  }
}

}  // namespace millrace::detail
