import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import nexmark.Auction;
import nexmark.Bid;

/** The model of queries 4 and 6: the average winning bid of each group's latest sales. */
final class SaleModel extends TableQuery {
  private record Opened(long group, long reserve, long expires) {}

  private final ToLongFunction<Auction> groupOf;
  private final int salesCounted;
  private final Map<Long, Opened> auctions = new HashMap<>();
  private final Map<Long, Long> winningBids = new HashMap<>();

  SaleModel(int events, ToLongFunction<Auction> groupOf, int salesCounted) {
    super(events, NUMBER, NUMBER);
    this.groupOf = groupOf;
    this.salesCounted = salesCounted;
  }

  @Override
  void see(Auction auction) {
    auctions.put(auction.getId(),
        new Opened(groupOf.applyAsLong(auction), auction.getReserve(), auction.getExpires()));
  }

  @Override
  void see(Bid bid) {
    Opened auction = auctions.get(bid.getAuction());
    if (auction != null && bid.getTime() <= auction.expires && bid.getPrice() >= auction.reserve)
      winningBids.merge(bid.getAuction(), bid.getPrice(), Math::max);
  }

  @Override
  Map<Long, Long> rows() {
    var prices = new HashMap<Long, List<Long>>();
    for (long id : winningBids.keySet().stream().sorted().toList())
      prices.computeIfAbsent(auctions.get(id).group, group -> new ArrayList<>()).add(winningBids.get(id));
    var averages = new HashMap<Long, Long>();
    prices.forEach((group, all) -> {
      var latest = all.subList(Math.max(0, all.size() - salesCounted), all.size());
      averages.put(group, latest.stream().mapToLong(price -> price).sum() / latest.size());
    });
    return averages;
  }
}
