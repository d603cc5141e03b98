import java.util.Locale;

/** Drops values that start with ABC, and lower-cases the rest. */
final class Filter extends Workload {
  Filter() {
    super(6_000_000);
  }

  @Override
  boolean outputsTable() {
    return false;
  }

  @Override
  void next(Input input, long timestamp) {
    String key = "user-" + random.nextInt(100_000), value = (random.nextInt(10) == 0 ? "ABC" : "") + text(96);
    input.send("in", key, value, timestamp);
    if (!value.startsWith("ABC"))
      stream.add(key, value.toLowerCase(Locale.ROOT), timestamp);
  }
}
