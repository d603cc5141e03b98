#pragma once

#include <algorithm>
#include <array>

#include "millrace/actors/operators/both.hpp"
#include "millrace/actors/operators/joiner.hpp"
#include "millrace/actors/operators/key_bytes.hpp"
#include "millrace/actors/operators/keyed_operator.hpp"
#include "millrace/actors/operators/table_outlet.hpp"
#include "millrace/actors/operators/window_copies.hpp"

namespace millrace::detail {

/// A key's rows in two tables, and their timestamps.
template <class L, class R>
struct RowPair {
  Both<L, R> rows{};
  /// `no_time` for a row that is absent.
  std::array<Timestamp, 2> times{no_time, no_time};
};

template <class L, class R>
struct RowPairSerde {
  [[nodiscard]] std::string format() const { return rows.format(); }

  void write(const RowPair<L, R>& pair, std::string& out) const {
    for (const Timestamp time : pair.times) append_big_endian(out, time);
    rows.write(pair.rows, out);
  }

  [[nodiscard]] RowPair<L, R> read(std::string_view bytes) const {
    ByteReader reader{bytes};
    const std::array times{reader.big_endian<Timestamp>(), reader.big_endian<Timestamp>()};
    return {rows.read(reader.rest()), times};
  }

  BothSerde<L, R> rows;
};

template <class L, class R>
AnySerde make_row_pair_serde(const AnySerde& left, const AnySerde& right) {
  return Serde<RowPair<L, R>>{RowPairSerde<L, R>{{left, right}}};
}

/// Joins two tables, on ports 0 and 1, by key. A result is not stored, but made when it is sent.
template <JoinKind Kind, class K, class L, class R, class F>
class TableJoin final : public KeyedOperator {
 public:
  using Result = Joined<Kind, F, K, const std::optional<L>&, R>;

  TableJoin(OperatorContext& context, Serde<K> key_serde, Serde<RowPair<L, R>> serde, WindowsKeptFor kept_for,
            F joiner)
      : KeyedOperator(context),
        key_bytes_(std::move(key_serde)),
        pairs_(context.store(), main_space, std::move(serde)),
        windows_(context, kept_for),
        out_(context, pairs_, ShowResult{std::move(joiner)}) {}

  std::size_t process(std::size_t port, Batch& batch, std::size_t begin, std::size_t end) override {
    if (port == 0) {
      return for_each_keyed<K, L>(batch, begin, end, key_bytes_, pairs_,
                                  [this](Item<K, L>& item) { update<0>(item); });
    }
    return for_each_keyed<K, R>(batch, begin, end, key_bytes_, pairs_,
                                [this](Item<K, R>& item) { update<1>(item); });
  }

  void flush() override {
    out_.flush();
    windows_.forget_expired(pairs_);
  }
  [[nodiscard]] std::size_t held_bytes() const override { return out_.held_bytes(); }

 private:
  static bool has_result(const Both<L, R>& rows) {
    if (Kind == JoinKind::outer) return rows.first || rows.second;
    return rows.first && (Kind == JoinKind::left || rows.second);
  }

  struct ShowResult {
    std::optional<Result> operator()(const std::optional<K>& key, const RowPair<L, R>& pair) {
      if (!has_result(pair.rows)) return std::nullopt;
      return std::optional<Result>{call_joiner<Kind>(joiner, key, pair.rows.first, pair.rows.second)};
    }

    F joiner;
  };

  template <std::size_t Side, class V>
  void update(Item<K, V>& item) {
    auto& entry = pairs_.load(key_bytes_(*item.key));
    windows_.note(item, entry);
    if (!entry.value && !item.value) return;
    RowPair<L, R>& pair = entry.value ? *entry.value : entry.value.emplace();
    const bool had_result = has_result(pair.rows);
    entry.timestamp = std::max(item.stamp.timestamp, pair.times[1 - Side]);
    pair.times[Side] = item.value ? item.stamp.timestamp : no_time;
    if constexpr (Side == 0) {
      pair.rows.first = std::move(item.value);
    } else {
      pair.rows.second = std::move(item.value);
    }

    const bool changes_result = had_result || has_result(pair.rows);
    if (!pair.rows.first && !pair.rows.second) entry.value.reset();
    if (!changes_result) return pairs_.changed(entry);
    out_.changed(entry, item.key, item.stamp.trace);
  }

  KeyBytes<K> key_bytes_;
  KeyValueSpace<RowPair<L, R>> pairs_;
  WindowCopies windows_;
  TableOutlet<K, RowPair<L, R>, Result, ShowResult> out_;
};

}  // namespace millrace::detail
