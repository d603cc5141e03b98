import java.util.HashMap;
import java.util.Map;

/** Counts per key in windows of 10 s that hop by 2 s. */
final class Windows extends Workload {
  private static final int ITEMS = 2000;

  /** The table's rows by window and item, which saves spelling five keys for each record. */
  private final Map<Long, ExpectedTable.Sum[]> counts = new HashMap<>();

  Windows() {
    super(3_000_000);
  }

  @Override
  boolean windowed() {
    return true;
  }

  @Override
  void next(Input input, long now) {
    int item = skewed(ITEMS);
    String key = "item-" + item;
    long timestamp = now - random.nextInt(1000);
    input.send("in", key, "1", timestamp);
    for (long start = timestamp - timestamp % 2000; start > timestamp - 10_000; start -= 2000) {
      var window = counts.computeIfAbsent(start, absent -> new ExpectedTable.Sum[ITEMS]);
      if (window[item] == null)
        window[item] = table.sum(key + "@" + start);
      window[item].value++;
    }
  }
}
