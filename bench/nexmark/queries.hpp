// Nexmark's queries, written as a user would write them. README.md states each.
#pragma once

#include <nexmark.pb.h>
#include <chrono>
#include <cstdint>
#include <millrace/millrace.hpp>
#include <string>
#include <utility>

namespace nexmark {

using namespace std::chrono_literals;

using Id = std::int64_t;
using Events = millrace::Stream<Id, Event>;

/// The grace behind a repartition: longer than any backlog, so that no record is late.
constexpr auto whole_backlog = 24h;

inline millrace::Stream<Id, Bid> bids(const Events& events) {
  return events.filter([](const Event& event) { return event.has_bid(); }).map_values([](Event event) {
    return std::move(*event.mutable_bid());
  });
}

inline AuctionPrice auction_price(Id auction, std::int64_t price) {
  AuctionPrice result;
  result.set_auction(auction);
  result.set_price(price);
  return result;
}

/// The start of the tumbling window of 10 s that holds this time.
constexpr std::int64_t window_of(std::int64_t time) { return time - time % 10'000; }

void pass_through(const Events& events, const std::string& output);
void currency_conversion(const Events& events, const std::string& output);
void selection(const Events& events, const std::string& output);
void local_items(const Events& events, const std::string& output);
void category_averages(const Events& events, const std::string& output);
void hot_items(const Events& events, const std::string& output);
void seller_averages(const Events& events, const std::string& output);
void highest_bids(const Events& events, const std::string& output);
void new_sellers(const Events& events, const std::string& output);
void bidder_sessions(const Events& events, const std::string& output);

}  // namespace nexmark
