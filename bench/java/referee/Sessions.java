import java.util.HashMap;
import java.util.Map;

/** Counts per key in sessions with a gap of 10 s. */
final class Sessions extends Workload {
  private record Session(long start, long end, long count) {}

  private final Map<String, Session> latest = new HashMap<>();

  Sessions() {
    super(2_000_000);
  }

  @Override
  boolean windowed() {
    return true;
  }

  @Override
  void next(Input input, long timestamp) {
    String key = "user-" + (timestamp / 5 + skewed(5000)) % 100_000;
    input.send("in", key, "1", timestamp);
    Session old = latest.get(key), session = new Session(timestamp, timestamp, 1);
    if (old != null && timestamp - old.end <= 10_000) {
      table.rows.remove(key + "@" + old.start + "-" + old.end);
      session = new Session(old.start, timestamp, old.count + 1);
    }
    latest.put(key, session);
    table.rows.put(key + "@" + session.start + "-" + session.end, session.count);
  }
}
