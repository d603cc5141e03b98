import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** The last value of each key; updates on the way there may be coalesced. */
final class ExpectedTable implements Expected {
  final Map<String, Object> rows = new HashMap<>();
  private final Map<String, String> seen = new HashMap<>();
  private long changes;

  /** A row that is a number. */
  static final class Sum {
    long value;

    @Override
    public String toString() {
      return Long.toString(value);
    }
  }

  Sum sum(String key) {
    return (Sum) rows.computeIfAbsent(key, absent -> new Sum());
  }

  void add(String key, long amount) {
    sum(key).value += amount;
  }

  @Override
  public void saw(String key, String value, long timestamp) {
    if (key != null && key.startsWith(Workload.CLOSER))
      return;
    if (!Objects.equals(value, value == null ? seen.remove(key) : seen.put(key, value)))
      changes++;
  }

  @Override
  public long changes() {
    return changes;
  }

  @Override
  public String difference() {
    for (var row : rows.entrySet()) {
      String value = seen.get(row.getKey());
      if (!row.getValue().toString().equals(value))
        return row.getKey() + " should be " + row.getValue() + ", is " + value;
    }
    return seen.size() == rows.size() ? null : "expected " + rows.size() + " keys, saw " + seen.size();
  }
}
