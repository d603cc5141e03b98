import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import nexmark.Auction;
import nexmark.Bid;
import nexmark.Event;
import nexmark.Person;

/** Nexmark's stream of events. bench/nexmark/README.md gives its proportions, sizes and hot keys. */
final class Generator {
  private static final int AUCTIONS_PER_ROUND = 3, EVENTS_PER_ROUND = 50;
  private static final int PERSON_BYTES = 200, AUCTION_BYTES = 500, BID_BYTES = 100;
  private static final int FIRST_ID = 1000, FIRST_CATEGORY = 10, CATEGORIES = 5;
  private static final int ACTIVE_PEOPLE = 1000, OPEN_AUCTIONS = 100;
  /** An event may name a person or an auction that is this many ids in the future. */
  private static final int LEAD = 10;
  /** The hot person or auction changes after this many new ones. */
  private static final int HOT_SPELL = 100;
  private static final int MEAN_AUCTION_MILLISECONDS =
      OPEN_AUCTIONS * EVENTS_PER_ROUND / AUCTIONS_PER_ROUND / Backlog.RECORDS_PER_EVENT_MILLISECOND;
  private static final List<String> STATES = List.of("AZ", "CA", "ID", "OR", "WA", "WY");

  private final SplittableRandom random;
  private final String letters;
  private long events, people, auctions;

  Generator(SplittableRandom random) {
    this.random = random;
    letters = new String(random.ints(1 << 16, 'a', 'z' + 1).toArray(), 0, 1 << 16);
  }

  Event next(long time) {
    long place = events++ % EVENTS_PER_ROUND;
    var event = Event.newBuilder();
    if (place == 0)
      return event.setPerson(person(time)).build();
    return (place <= AUCTIONS_PER_ROUND ? event.setAuction(auction(time)) : event.setBid(bid(time))).build();
  }

  long events() {
    return events;
  }

  private Person.Builder person(long time) {
    var person =
        Person.newBuilder()
            .setId(FIRST_ID + people++)
            .setName(text(3, 7) + " " + text(4, 9))
            .setEmail(text(3, 7) + "@" + text(3, 5) + ".example")
            .setCreditCard(String.format(Locale.ROOT, "%016d", random.nextLong(10_000_000_000_000_000L)))
            .setCity(text(4, 13))
            .setState(STATES.get(random.nextInt(STATES.size())))
            .setTime(time);
    return person.setExtra(padding(PERSON_BYTES - person.build().getSerializedSize()));
  }

  private Auction.Builder auction(long time) {
    long initialBid = price();
    var auction = Auction.newBuilder()
                      .setId(FIRST_ID + auctions++)
                      .setItem(text(3, 20))
                      .setDescription(text(3, 100))
                      .setInitialBid(initialBid)
                      .setReserve(initialBid + price())
                      .setTime(time)
                      .setExpires(time + 1 + random.nextInt(2 * MEAN_AUCTION_MILLISECONDS))
                      .setSeller(random.nextInt(4) > 0 ? hot(people) : recent(people, ACTIVE_PEOPLE))
                      .setCategory(FIRST_CATEGORY + random.nextInt(CATEGORIES));
    return auction.setExtra(padding(AUCTION_BYTES - auction.build().getSerializedSize()));
  }

  private Bid.Builder bid(long time) {
    var bid = Bid.newBuilder()
                  .setAuction(random.nextBoolean() ? hot(auctions) : recent(auctions, OPEN_AUCTIONS))
                  .setBidder(random.nextInt(4) > 0 ? hot(people) + 1 : recent(people, ACTIVE_PEOPLE))
                  .setPrice(price())
                  .setTime(time);
    return bid.setExtra(padding(BID_BYTES - bid.build().getSerializedSize()));
  }

  private static long hot(long made) {
    return FIRST_ID + (made - 1) / HOT_SPELL * HOT_SPELL;
  }

  private long recent(long made, int span) {
    return FIRST_ID + random.nextLong(Math.max(0, made - span), made + LEAD);
  }

  /** From a dollar to a million, evenly over the powers of ten. */
  private long price() {
    return Math.round(100 * StrictMath.pow(10, 6 * random.nextDouble()));
  }

  private String padding(int mean) {
    return text(mean - mean / 5, mean + mean / 5);
  }

  private String text(int shortest, int longest) {
    int start = random.nextInt(letters.length() - longest);
    return letters.substring(start, start + random.nextInt(shortest, longest + 1));
  }
}
