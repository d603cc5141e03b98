import java.util.Comparator;
import nexmark.AuctionPrice;
import nexmark.Bid;
import nexmark.Event;
import nexmark.HotItem;
import nexmark.RecentSales;
import nexmark.Sale;
import nexmark.Total;

/** The aggregators and reducers of StreamsQueries. The models share none of them. */
final class Folds {
  private static final int SALES_REMEMBERED = 10;
  private static final Comparator<Bid> FIRST_PLACED = Comparator.comparingLong(Bid::getTime)
                                                          .thenComparingLong(Bid::getAuction)
                                                          .thenComparingLong(Bid::getBidder);

  static Sale followAuction(Sale sale, Event event) {
    if (event.hasAuction()) {
      var auction = event.getAuction();
      return Sale.newBuilder()
          .setSeller(auction.getSeller())
          .setCategory(auction.getCategory())
          .setReserve(auction.getReserve())
          .setExpires(auction.getExpires())
          .build();
    }
    long price = event.getBid().getPrice();
    boolean wins = event.getBid().getTime() <= sale.getExpires() && price >= sale.getReserve()
        && price > sale.getPrice();
    return wins ? sale.toBuilder().setPrice(price).build() : sale;
  }

  static Total add(Total total, long sum, long count) {
    return Total.newBuilder().setSum(total.getSum() + sum).setCount(total.getCount() + count).build();
  }

  static RecentSales remember(RecentSales recent, AuctionPrice sale) {
    int place = 0, size = recent.getSalesCount();
    while (place < size && recent.getSales(place).getAuction() < sale.getAuction()) place++;
    if (place < size && recent.getSales(place).getAuction() == sale.getAuction())
      return recent.toBuilder().setSales(place, sale).build();
    var grown = recent.toBuilder().addSales(place, sale);
    return (size < SALES_REMEMBERED ? grown : grown.removeSales(0)).build();
  }

  static long averagePrice(RecentSales recent) {
    long sum = 0;
    for (AuctionPrice sale : recent.getSalesList()) sum += sale.getPrice();
    return sum / recent.getSalesCount();
  }

  static HotItem hotter(HotItem a, HotItem b) {
    if (a.getBids() != b.getBids())
      return a.getBids() > b.getBids() ? a : b;
    return a.getAuction() < b.getAuction() ? a : b;
  }

  static Bid higher(Bid a, Bid b) {
    if (a.getPrice() != b.getPrice())
      return a.getPrice() > b.getPrice() ? a : b;
    return FIRST_PLACED.compare(a, b) < 0 ? a : b;
  }
}
