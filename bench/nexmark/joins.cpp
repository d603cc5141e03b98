// Queries 3 and 8, which join auctions with their sellers.
#include "queries.hpp"

namespace nexmark {
namespace {

bool is_local_person(const Event& event) {
  const std::string& state = event.person().state();
  return state == "OR" || state == "ID" || state == "CA";
}

LocalItem address_of(const Event& event) {
  LocalItem item;
  item.set_name(event.person().name());
  item.set_city(event.person().city());
  item.set_state(event.person().state());
  return item;
}

NewSeller registration(const Event& event) {
  NewSeller seller;
  seller.set_name(event.person().name());
  seller.set_window(window_of(event.person().time()));
  return seller;
}

std::pair<Id, NewSeller> opening_by_seller(const Event& event) {
  NewSeller seller;
  seller.set_reserve(event.auction().reserve());
  seller.set_window(window_of(event.auction().time()));
  return {event.auction().seller(), std::move(seller)};
}

std::optional<NewSeller> if_in_one_window(NewSeller registered, const NewSeller& opened) {
  if (registered.window() != opened.window()) return std::nullopt;
  registered.set_reserve(opened.reserve());
  return registered;
}

}  // namespace

void local_items(const Events& events, const std::string& output) {
  const auto auctions =
      events.filter([](const Event& event) { return event.auction().category() == 10; })
          .map([](const Event& event) { return std::pair{event.auction().seller(), event.auction().id()}; });
  const auto with_auction = [](LocalItem item, Id auction) {
    item.set_auction(auction);
    return item;
  };
  events.filter(is_local_person)
      .map_values(address_of)
      .join(auctions, with_auction, {.before = 1h, .after = 1h, .grace = whole_backlog})
      .to(output);
}

void new_sellers(const Events& events, const std::string& output) {
  const auto openings =
      events.filter([](const Event& event) { return event.has_auction(); }).map(opening_by_seller);
  events.filter([](const Event& event) { return event.has_person(); })
      .map_values(registration)
      .join(openings, if_in_one_window, {.before = 10s, .after = 10s, .grace = whole_backlog})
      .filter([](const std::optional<NewSeller>& seller) { return seller.has_value(); })
      .to(output);
}

}  // namespace nexmark
