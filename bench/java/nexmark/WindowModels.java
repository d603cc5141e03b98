import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import nexmark.Bid;
import nexmark.HotItem;
import nexmark.Session;

/** The models of queries 5, 7 and 11. */
final class WindowModels {
  static final class HotItems extends TableQuery {
    /** By the start of a span of 2 s, and then by auction. */
    private final TreeMap<Long, Map<Long, Long>> counts = new TreeMap<>();

    HotItems(int events) {
      super(events, NUMBER, HotItem::parseFrom);
    }

    @Override
    void see(Bid bid) {
      counts.computeIfAbsent(bid.getTime() / 2000 * 2000, span -> new HashMap<>())
          .merge(bid.getAuction(), 1L, Long::sum);
    }

    @Override
    Map<Long, HotItem> rows() {
      var rows = new HashMap<Long, HotItem>();
      for (long span : counts.keySet()) {
        for (long start = span - 8000; start <= span; start += 2000)
          rows.computeIfAbsent(start, this::hottest);
      }
      return rows;
    }

    private HotItem hottest(long start) {
      var bids = new HashMap<Long, Long>();
      for (var span : counts.subMap(start, start + 10_000).values())
        span.forEach((auction, count) -> bids.merge(auction, count, Long::sum));
      long most = Collections.max(bids.values());
      long first = bids.keySet().stream().filter(id -> bids.get(id) == most).min(Long::compare).orElseThrow();
      return HotItem.newBuilder().setAuction(first).setBids(most).build();
    }
  }

  static final class HighestBids extends TableQuery {
    private static final BinaryOperator<Bid> BETTER =
        BinaryOperator.minBy(Comparator.comparingLong(Bid::getPrice)
                .reversed()
                .thenComparingLong(Bid::getTime)
                .thenComparingLong(Bid::getAuction)
                .thenComparingLong(Bid::getBidder));

    private final Map<Long, Bid> highest = new HashMap<>();

    HighestBids(int events) {
      super(events, NUMBER, Bid::parseFrom);
    }

    @Override
    void see(Bid bid) {
      highest.merge(windowOf(bid.getTime()), bid, BETTER);
    }

    @Override
    Map<Long, Bid> rows() {
      highest.replaceAll((window, bid) -> bid.toBuilder().clearExtra().build());
      return highest;
    }
  }

  static final class BidderSessions extends TableQuery {
    private record Span(long start, long end, long bids, Span earlier) {}

    private final Map<Long, Span> latest = new HashMap<>();

    BidderSessions(int events) {
      super(events, Session::parseFrom, NUMBER);
    }

    @Override
    void see(Bid bid) {
      long time = bid.getTime();
      Span last = latest.get(bid.getBidder());
      boolean continues = last != null && time - last.end <= 10_000;
      latest.put(bid.getBidder(),
          continues ? new Span(last.start, time, last.bids + 1, last.earlier)
                    : new Span(time, time, 1, last));
    }

    @Override
    Map<Session, Long> rows() {
      var rows = new HashMap<Session, Long>();
      latest.forEach((bidder, last) -> {
        for (Span span = last; span != null; span = span.earlier)
          rows.put(Session.newBuilder().setBidder(bidder).setStart(span.start).setEnd(span.end).build(),
              span.bids);
      });
      return rows;
    }
  }
}
