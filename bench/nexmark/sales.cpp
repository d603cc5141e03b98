// Queries 4 and 6, which average the prices that auctions fetch.
#include <algorithm>

#include "queries.hpp"

namespace nexmark {
namespace {

constexpr int sales_remembered = 10;

void follow_auction(const Event& event, Sale& sale) {
  if (event.has_auction()) {
    sale.set_seller(event.auction().seller());
    sale.set_category(event.auction().category());
    sale.set_reserve(event.auction().reserve());
    sale.set_expires(event.auction().expires());
  } else if (const Bid& bid = event.bid(); bid.time() <= sale.expires() && bid.price() >= sale.reserve()) {
    sale.set_price(std::max(sale.price(), bid.price()));
  }
}

millrace::Table<Id, Sale> sales(const Events& events) {
  return events.filter_not([](const Event& event) { return event.has_person(); })
      .group_by_key()
      .aggregate(Sale{}, follow_auction, "sales");
}

bool is_sold(const std::optional<Sale>& sale) { return sale && sale->price() > 0; }

void add(std::int64_t price, Total& total) {
  total.set_sum(total.sum() + price);
  total.set_count(total.count() + 1);
}

void subtract(std::int64_t price, Total& total) {
  total.set_sum(total.sum() - price);
  total.set_count(total.count() - 1);
}

void remember(const AuctionPrice& sale, RecentSales& recent) {
  auto& kept = *recent.mutable_sales();
  const auto place =
      std::ranges::count_if(kept, [&](const auto& old) { return old.auction() < sale.auction(); });
  if (place < kept.size() && kept[place].auction() == sale.auction()) {
    kept[place] = sale;
    return;
  }
  *kept.Add() = sale;
  std::rotate(kept.pointer_begin() + place, kept.pointer_end() - 1, kept.pointer_end());
  if (kept.size() > sales_remembered) kept.erase(kept.begin());
}

std::int64_t average_price(const RecentSales& recent) {
  std::int64_t sum = 0;
  for (const AuctionPrice& sale : recent.sales()) sum += sale.price();
  return sum / recent.sales_size();
}

}  // namespace

void category_averages(const Events& events, const std::string& output) {
  sales(events)
      .filter(is_sold)
      .group_by([](const Sale& sale) { return std::pair{sale.category(), sale.price()}; })
      .aggregate(Total{}, add, subtract, "totals")
      .map_values([](const Total& total) { return total.sum() / std::max<std::int64_t>(total.count(), 1); })
      .to(output);
}

void seller_averages(const Events& events, const std::string& output) {
  sales(events)
      .to_stream()
      .filter(is_sold)
      .map([](Id auction, const Sale& sale) {
        return std::pair{sale.seller(), auction_price(auction, sale.price())};
      })
      .group_by_key()
      .aggregate(RecentSales{}, remember, "recent-sales")
      .map_values(average_price)
      .to(output);
}

}  // namespace nexmark
