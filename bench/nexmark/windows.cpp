// Queries 5, 7 and 11, which aggregate bids over spans of time.
#include <tuple>

#include "queries.hpp"

namespace nexmark {
namespace {

std::pair<std::int64_t, HotItem> by_window(const millrace::Windowed<Id>& auction, std::int64_t count) {
  HotItem item;
  item.set_auction(auction.key);
  item.set_bids(count);
  return {auction.start, std::move(item)};
}

void keep_hotter(HotItem& best, HotItem item) {
  if (std::pair{item.bids(), -item.auction()} > std::pair{best.bids(), -best.auction()})
    best = std::move(item);
}

void keep_higher(Bid& best, Bid bid) {
  const auto rank = [](const Bid& it) {
    return std::tuple{it.price(), -it.time(), -it.auction(), -it.bidder()};
  };
  if (rank(bid) > rank(best)) best = std::move(bid);
}

Session session_of(const millrace::Windowed<Id>& bidder, const std::optional<std::int64_t>& /*count*/) {
  Session session;
  session.set_bidder(bidder.key);
  session.set_start(bidder.start);
  session.set_end(bidder.end);
  return session;
}

}  // namespace

// Counts only grow, so the highest update of a window is its highest final count.
void hot_items(const Events& events, const std::string& output) {
  bids(events)
      .group_by_key()
      .windowed_by(millrace::HoppingWindows{.size = 10s, .advance = 2s, .grace = 0s})
      .count("bids")
      .to_stream()
      .map(by_window)
      .group_by_key()
      .reduce(millrace::commutative(keep_hotter), "hottest")
      .to(output);
}

void highest_bids(const Events& events, const std::string& output) {
  bids(events)
      .group_by([](const Bid& bid) { return window_of(bid.time()); })
      .reduce(millrace::commutative(keep_higher), "highest")
      .map_values([](Bid bid) {
        bid.clear_extra();
        return bid;
      })
      .to(output);
}

void bidder_sessions(const Events& events, const std::string& output) {
  bids(events)
      .map([](const Bid& bid) { return std::pair{bid.bidder(), true}; })
      .group_by_key()
      .windowed_by(millrace::SessionWindows{.gap = 10s, .grace = whole_backlog})
      .count("sessions")
      .to_stream()
      .select_key(session_of)
      .to(output);
}

}  // namespace nexmark
