#pragma once

#include <endian.h>

#include <array>
#include <cstdint>
#include <string_view>

namespace millrace::detail {

/// The start of a key, as numbers that sort as its bytes do.
template <std::size_t Count>
std::array<std::uint64_t, Count> leading_words(std::string_view key) {
  std::array<std::uint64_t, Count> words{};
  key.copy(reinterpret_cast<char*>(words.data()), sizeof words);
  for (std::uint64_t& word : words) word = be64toh(word);
  return words;
}

/// The start of a key, to keep beside a pointer in a B-tree: comparing two keys then seldom follows it.
struct KeyHead {
  explicit KeyHead(std::string_view key) : words(leading_words<2>(key)) {}

  std::array<std::uint64_t, 2> words;
};

/// What to look for.
struct KeyProbe : KeyHead {
  explicit KeyProbe(std::string_view key) : KeyHead(key), bytes(key) {}
  [[nodiscard]] std::string_view key() const { return bytes; }

  std::string_view bytes;
};

/// The order of the keys' bytes, for KeyHeads that have a `key()`.
struct KeyOrder {
  using is_transparent = void;

  bool operator()(const auto& left, const auto& right) const {
    if (left.words[0] != right.words[0]) return left.words[0] < right.words[0];
    if (left.words[1] != right.words[1]) return left.words[1] < right.words[1];
    return left.key() < right.key();
  }
};

}  // namespace millrace::detail
