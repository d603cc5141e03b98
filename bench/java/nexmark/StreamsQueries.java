import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.apache.kafka.streams.KeyValue.pair;

import java.time.Duration;
import java.util.Set;
import nexmark.Auction;
import nexmark.AuctionPrice;
import nexmark.Bid;
import nexmark.Event;
import nexmark.HotItem;
import nexmark.LocalItem;
import nexmark.NewSeller;
import nexmark.Person;
import nexmark.RecentSales;
import nexmark.Sale;
import nexmark.Session;
import nexmark.Total;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.kstream.StreamJoined;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.Windowed;

/**
 * Nexmark's queries in Kafka Streams' DSL. Only the fields that a query needs are stored or repartitioned.
 */
final class StreamsQueries {
  private static final Serde<Long> LONG = Serdes.Long();
  private static final Serde<Bid> BID = NexmarkPeer.serde(Bid.parser());
  private static final Serde<AuctionPrice> AUCTION_PRICE = NexmarkPeer.serde(AuctionPrice.parser());
  private static final Set<String> LOCAL = Set.of("OR", "ID", "CA");
  /** The grace behind a repartition: longer than any backlog, so that no record is late. */
  private static final Duration WHOLE_BACKLOG = ofHours(24);

  private final KStream<Long, Event> events;
  private final String output;

  StreamsQueries(KStream<Long, Event> events, String output) {
    this.events = events;
    this.output = output;
  }

  void define(String name) {
    switch (name) {
      case "q0" -> write(bids(), BID);
      case "q1" ->
        write(bids().mapValues(bid -> bid.toBuilder().setPrice(bid.getPrice() * 908 / 1000).build()), BID);
      case "q2" -> selection();
      case "q3" -> localItems();
      case "q4" -> categoryAverages();
      case "q5" -> hotItems();
      case "q6" -> sellerAverages();
      case "q7" -> highestBids();
      case "q8" -> newSellers();
      case "q11" -> bidderSessions();
      default -> throw new IllegalArgumentException("no query is named " + name);
    }
  }

  private void selection() {
    write(bids()
              .filter((auction, bid) -> auction % 123 == 0)
              .mapValues((auction, bid) -> auctionPrice(auction, bid.getPrice())),
        AUCTION_PRICE);
  }

  private void localItems() {
    var items = NexmarkPeer.serde(LocalItem.parser());
    var auctions = auctions()
                       .filter((id, auction) -> auction.getCategory() == 10)
                       .map((id, auction) -> pair(auction.getSeller(), id));
    write(people()
              .filter((id, person) -> LOCAL.contains(person.getState()))
              .mapValues(StreamsQueries::addressOf)
              .join(auctions,
                  (item, auction)
                      -> item.toBuilder().setAuction(auction).build(),
                  JoinWindows.ofTimeDifferenceAndGrace(ofHours(1), WHOLE_BACKLOG),
                  StreamJoined.with(LONG, items, LONG)),
        items);
  }

  private void categoryAverages() {
    write(sales()
              .filter((auction, sale) -> sale.getPrice() > 0)
              .groupBy((auction, sale) -> pair(sale.getCategory(), sale.getPrice()), Grouped.with(LONG, LONG))
              .aggregate(Total::getDefaultInstance,
                  (category, price, total)
                      -> Folds.add(total, price, 1),
                  (category, price, total)
                      -> Folds.add(total, -price, -1),
                  Materialized.with(LONG, NexmarkPeer.serde(Total.parser())))
              .toStream()
              .mapValues(total -> total.getSum() / Math.max(total.getCount(), 1)),
        LONG);
  }

  private void hotItems() {
    var items = NexmarkPeer.serde(HotItem.parser());
    write(bids()
              .groupByKey(Grouped.with(LONG, BID))
              .windowedBy(TimeWindows.ofSizeWithNoGrace(ofSeconds(10)).advanceBy(ofSeconds(2)))
              .count()
              .toStream()
              .map((auction, count) -> pair(auction.window().start(), hotItem(auction.key(), count)))
              .groupByKey(Grouped.with(LONG, items))
              .reduce(Folds::hotter)
              .toStream(),
        items);
  }

  private void sellerAverages() {
    write(sales()
              .toStream()
              .filter((auction, sale) -> sale.getPrice() > 0)
              .map((auction, sale) -> pair(sale.getSeller(), auctionPrice(auction, sale.getPrice())))
              .groupByKey(Grouped.with(LONG, AUCTION_PRICE))
              .aggregate(RecentSales::getDefaultInstance,
                  (seller, sale, recent)
                      -> Folds.remember(recent, sale),
                  Materialized.with(LONG, NexmarkPeer.serde(RecentSales.parser())))
              .toStream()
              .mapValues(Folds::averagePrice),
        LONG);
  }

  /** Reduces per auction first, so that the cache keeps most bids out of the repartition topic. */
  private void highestBids() {
    write(bids()
              .mapValues(bid -> bid.toBuilder().clearExtra().build())
              .groupByKey(Grouped.with(LONG, BID))
              .windowedBy(TimeWindows.ofSizeWithNoGrace(ofSeconds(10)))
              .reduce(Folds::higher)
              .toStream((auction, bid) -> auction.window().start())
              .groupByKey(Grouped.with(LONG, BID))
              .reduce(Folds::higher)
              .toStream(),
        BID);
  }

  private void newSellers() {
    var sellers = NexmarkPeer.serde(NewSeller.parser());
    var openings =
        auctions().map((id, auction)
                           -> pair(auction.getSeller(),
                               inWindow(auction.getTime()).setReserve(auction.getReserve()).build()));
    write(people()
              .mapValues(person -> inWindow(person.getTime()).setName(person.getName()).build())
              .join(openings, StreamsQueries::ifInOneWindow,
                  JoinWindows.ofTimeDifferenceAndGrace(ofSeconds(10), WHOLE_BACKLOG),
                  StreamJoined.with(LONG, sellers, sellers))
              .filter((id, seller) -> seller != null),
        sellers);
  }

  private void bidderSessions() {
    bids()
        .map((auction, bid) -> pair(bid.getBidder(), true))
        .groupByKey(Grouped.with(LONG, Serdes.Boolean()))
        .windowedBy(SessionWindows.ofInactivityGapAndGrace(ofSeconds(10), WHOLE_BACKLOG))
        .count()
        .toStream((bidder, count) -> sessionOf(bidder))
        .to(output, Produced.with(NexmarkPeer.serde(Session.parser()), LONG));
  }

  private KStream<Long, Person> people() {
    return events.filter((id, event) -> event.hasPerson()).mapValues(Event::getPerson);
  }

  private KStream<Long, Auction> auctions() {
    return events.filter((id, event) -> event.hasAuction()).mapValues(Event::getAuction);
  }

  private KStream<Long, Bid> bids() {
    return events.filter((id, event) -> event.hasBid()).mapValues(Event::getBid);
  }

  private KTable<Long, Sale> sales() {
    return events.filterNot((id, event) -> event.hasPerson())
        .groupByKey()
        .aggregate(Sale::getDefaultInstance,
            (auction, event, sale)
                -> Folds.followAuction(sale, event),
            Materialized.with(LONG, NexmarkPeer.serde(Sale.parser())));
  }

  private <V> void write(KStream<Long, V> results, Serde<V> values) {
    results.to(output, Produced.with(LONG, values));
  }

  private static AuctionPrice auctionPrice(long auction, long price) {
    return AuctionPrice.newBuilder().setAuction(auction).setPrice(price).build();
  }

  private static LocalItem addressOf(Person person) {
    return LocalItem.newBuilder()
        .setName(person.getName())
        .setCity(person.getCity())
        .setState(person.getState())
        .build();
  }

  private static HotItem hotItem(long auction, long bids) {
    return HotItem.newBuilder().setAuction(auction).setBids(bids).build();
  }

  private static NewSeller.Builder inWindow(long time) {
    return NewSeller.newBuilder().setWindow(time - time % 10_000);
  }

  private static NewSeller ifInOneWindow(NewSeller registered, NewSeller opened) {
    return registered.getWindow() == opened.getWindow()
        ? registered.toBuilder().setReserve(opened.getReserve()).build()
        : null;
  }

  private static Session sessionOf(Windowed<Long> bidder) {
    var window = bidder.window();
    return Session.newBuilder().setBidder(bidder.key()).setStart(window.start()).setEnd(window.end()).build();
  }
}
