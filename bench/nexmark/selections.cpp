// Queries 0, 1 and 2, which keep no state.
#include "queries.hpp"

namespace nexmark {

void pass_through(const Events& events, const std::string& output) { bids(events).to(output); }

void currency_conversion(const Events& events, const std::string& output) {
  bids(events)
      .map_values([](Bid bid) {
        bid.set_price(bid.price() * 908 / 1000);
        return bid;
      })
      .to(output);
}

void selection(const Events& events, const std::string& output) {
  bids(events)
      .filter([](const Bid& bid) { return bid.auction() % 123 == 0; })
      .map_values([](const Bid& bid) { return auction_price(bid.auction(), bid.price()); })
      .to(output);
}

}  // namespace nexmark
