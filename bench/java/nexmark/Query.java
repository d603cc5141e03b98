import com.google.protobuf.Message;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import nexmark.Auction;
import nexmark.Bid;
import nexmark.Event;
import nexmark.Person;

/** A plain model of one Nexmark query, which sees every event in order. */
abstract class Query extends Workload {
  private Generator generator;

  Query(int events) {
    super(events);
  }

  void see(Person person) {}

  void see(Auction auction) {}

  void see(Bid bid) {}

  @Override
  final void next(Input input, long timestamp) {
    if (generator == null)
      generator = new Generator(random);
    Event event = generator.next(timestamp);
    long key;
    if (event.hasPerson()) {
      key = event.getPerson().getId();
      see(event.getPerson());
    } else if (event.hasAuction()) {
      key = event.getAuction().getId();
      see(event.getAuction());
    } else {
      key = event.getBid().getAuction();
      see(event.getBid());
    }
    input.send("in", bytes(key), bytes(event), timestamp);
  }

  @Override
  boolean outputsTable() {
    return false;
  }

  final void expect(long key, Message value, long timestamp) {
    stream.add(bytes(key), bytes(value), timestamp);
  }

  final long events() {
    return generator.events();
  }

  /** The start of the tumbling window of 10 s that holds this time. */
  static long windowOf(long time) {
    return time / 10_000 * 10_000;
  }

  private static String bytes(long number) {
    return new String(ByteBuffer.allocate(Long.BYTES).putLong(number).array(), StandardCharsets.ISO_8859_1);
  }

  private static String bytes(Message message) {
    return new String(message.toByteArray(), StandardCharsets.ISO_8859_1);
  }
}
