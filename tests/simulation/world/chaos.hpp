#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <string_view>

#include "tests/simulation/world/trace.hpp"

namespace simulation {

/// Something that can go wrong, on average at one in `odds` of its occasions.
struct Fault {
  std::string_view name;
  std::uint64_t odds;
};

namespace faults {

// At each step of time.
inline constexpr Fault machine_lost{"node: machine lost", 3000};
inline constexpr Fault leave{"node: told to leave", 2000};
inline constexpr Fault join{"node: another joins", 2000};
inline constexpr Fault freeze{"node: frozen between messages", 1500};
inline constexpr Fault clock_forward{"clock: set forward", 1500};
inline constexpr Fault clock_back{"clock: set back", 1500};
inline constexpr Fault isolation{"network: a node cut off", 2000};
inline constexpr Fault one_way_cut{"network: a link cut one way", 1500};
inline constexpr Fault log_outage{"log: out of a node's reach", 2000};
inline constexpr Fault disk_full{"store: disk full", 2000};
inline constexpr Fault compaction{"log: a global table's topic is compacted", 20};

// At each message, packet or record.
inline constexpr Fault crash{"node: crash between messages", 8000};
inline constexpr Fault starvation{"node: time passes while messages wait", 100};
inline constexpr Fault packet_lost{"network: packet lost", 20};
inline constexpr Fault packet_delayed{"network: packet delayed", 20};
inline constexpr Fault function_throws{"operator: a function throws", 100};

// At each call.
inline constexpr Fault crash_in_log{"node: crash inside a log call", 4000};
inline constexpr Fault freeze_in_log{"node: frozen inside a log call", 5000};
inline constexpr Fault slow_log{"log: slow call", 300};
inline constexpr Fault late_end{"log: one end of several is read later", 30};
inline constexpr Fault log_error{"log: call fails", 800};
inline constexpr Fault poll_error{"log: read fails", 3000};
inline constexpr Fault commit_lost{"log: commit throws, not written", 1000};
inline constexpr Fault answer_lost{"log: commit throws, but written", 1000};
inline constexpr Fault commit_in_doubt{"log: commit throws, still on its way", 600};
inline constexpr Fault late_marker{"log: a partition shows a commit late", 30};
inline constexpr Fault crash_in_store{"node: crash inside a store call", 1000};
inline constexpr Fault store_write_error{"store: write fails", 400};
inline constexpr Fault store_read_error{"store: read fails", 500};
inline constexpr Fault slow_flush{"store: slow flush", 5};

}  // namespace faults

/// How often each thing has happened, by name.
using Tally = std::map<std::string_view, std::uint64_t>;

/// A run's one source of chance.
class Chaos {
 public:
  explicit Chaos(std::uint64_t seed) : random_(seed) {}

  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  bool one_in(std::uint64_t odds) { return below(odds) == 0; }
  Micros up_to(Micros longest) { return Micros{below(longest.count())}; }

  template <class Items>
  auto& pick(Items& items) {
    return items[below(items.size())];
  }

  /// `weight` makes up for an occasion that is rare. A run leaves some faults out and has much of others,
  /// since one that is everywhere can hide what another would show.
  bool strikes(const Fault& fault, std::uint64_t weight = 1) {
    static constexpr std::array<std::uint64_t, 6> shares{0, 0, 1, 1, 2, 4};
    if (!rages) return false;
    const auto [share, is_new] = shares_.try_emplace(&fault);
    if (is_new) share->second = pick(shares);
    if (below(fault.odds) >= share->second * weight) return false;
    ++tally[fault.name];
    return true;
  }

  bool rages = false;
  Tally tally;

 private:
  std::mt19937_64 random_;
  std::map<const Fault*, std::uint64_t> shares_;
};

}  // namespace simulation
