#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "millrace/proto/serde.hpp"

// What the table joins and a table's group_by store and send. docs/formats/join-stores.md has the bytes.
namespace millrace::detail {

/// Two parts, either of which may be absent.
template <class A, class B>
struct Both {
  std::optional<A> first{};
  std::optional<B> second{};
};

/// The format of a BothSerde with these two parts.
std::string get_pair_format(const AnySerde& first, const AnySerde& second);

template <class A, class B>
struct BothSerde {
  [[nodiscard]] std::string format() const { return get_pair_format(first, second); }

  void write(const Both<A, B>& both, std::string& out) const {
    std::string scratch;
    append_nullable(out, first.view_nullable(both.first, scratch));
    out.push_back(static_cast<char>(both.second.has_value()));
    if (both.second) second.write(*both.second, out);
  }

  [[nodiscard]] Both<A, B> read(std::string_view bytes) const {
    ByteReader reader{bytes};
    Both<A, B> both;
    first.read_nullable(reader.nullable(), both.first);
    if (reader.big_endian<bool>()) second.read_nullable(reader.rest(), both.second);
    return both;
  }

  Serde<A> first;
  Serde<B> second;
};

/// Makes a serde from the serdes of a value's two parts.
using PairSerdeFactory = AnySerde (*)(const AnySerde& first, const AnySerde& second);

template <class A, class B>
AnySerde make_both_serde(const AnySerde& first, const AnySerde& second) {
  return Serde<Both<A, B>>{BothSerde<A, B>{first, second}};
}

}  // namespace millrace::detail
