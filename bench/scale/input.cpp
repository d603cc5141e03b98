#include "input.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <millrace/proto/bytes.hpp>
#include <set>
#include <stdexcept>

namespace scale {
namespace {

constexpr std::string_view key_prefix = "user-";
constexpr std::uint32_t scatter = 0x9e3779b1;
constexpr std::uint32_t gather = 0x0e8b2f51;
static_assert(scatter * gather == 1);

constexpr std::size_t number_digits = 10;
constexpr std::size_t largest_value = 1 << 20;

// From a vocabulary so small that it compresses about as well as JSON does.
std::string make_words() {
  std::mt19937 random{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run has the same input
  std::vector<std::string> vocabulary(100);
  for (std::string& word : vocabulary) {
    for (std::size_t left = 3 + random() % 8; left > 0; --left)
      word += static_cast<char>('a' + random() % 26);
  }
  std::string words;
  while (words.size() < 16 * largest_value) words += vocabulary[random() % vocabulary.size()] + ' ';
  return words;
}

}  // namespace

std::string key_text(std::uint32_t key) { return fmt::format("{}{:08x}", key_prefix, key * scatter); }

std::uint32_t key_index(std::string_view text) {
  std::uint32_t scattered = 0;
  if (!text.starts_with(key_prefix) || text.size() != key_prefix.size() + 8 ||
      std::from_chars(text.begin() + key_prefix.size(), text.end(), scattered, 16).ptr != text.end()) {
    throw std::runtime_error(fmt::format("the key '{}' was never sent", text));
  }
  return scattered * gather;
}

std::string value_text(const Sent& sent) {
  static const std::string words = make_words();
  return fmt::format("{:0{}}", sent.number, number_digits)
      .append(words, (sent.number * scatter) % (words.size() - largest_value),
              sent.value_bytes - number_digits);
}

std::function<std::uint32_t()> key_source(const Round& round, std::int32_t partitions,
                                          std::mt19937_64& random) {
  auto any = [round, &random] { return round.first_key + static_cast<std::uint32_t>(random() % round.keys); };
  if (round.spread == "uniform") return any;
  if (round.spread == "hot") return [=, &random] { return random() % 2 == 0 ? round.first_key : any(); };
  if (round.spread == "in-turn")
    return [round, sent = 0U]() mutable { return round.first_key + sent++ % round.keys; };
  if (round.spread == "skewed") {
    // Zipf's law. The prime step spreads the popular keys over old and new rows.
    return [round, &random] {
      const double rank = std::pow(round.keys, std::generate_canonical<double, 53>(random));
      return round.first_key +
             static_cast<std::uint32_t>(static_cast<std::uint64_t>(rank) * scatter % round.keys);
    };
  }
  if (round.spread != "one-per-partition") throw std::invalid_argument("no spread is named " + round.spread);
  return [partitions, key = 0U, reached = std::set<std::int32_t>{}]() mutable {
    if (std::ssize(reached) == partitions) reached.clear();
    while (!reached.insert(millrace::partition_for(key_text(key), partitions)).second) ++key;
    return key;
  };
}

}  // namespace scale
