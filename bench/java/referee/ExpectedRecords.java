import java.util.Objects;

/** Every record once, with its timestamp, in any order. */
final class ExpectedRecords implements Expected {
  private long expected, seen, checksum;

  void add(String key, String value, long timestamp) {
    expected++;
    checksum += hash(key, value, timestamp);
  }

  @Override
  public void saw(String key, String value, long timestamp) {
    seen++;
    checksum -= hash(key, value, timestamp);
  }

  @Override
  public long changes() {
    return seen;
  }

  @Override
  public String difference() {
    if (seen != expected)
      return "expected " + expected + " records, saw " + seen;
    return checksum == 0 ? null : "the number of records is right, but a key, value or timestamp is not";
  }

  private static long hash(String key, String value, long timestamp) {
    long h = (Objects.hashCode(key) * 0x9E3779B97F4A7C15L + Objects.hashCode(value)) * 0xBF58476D1CE4E5B9L
        + timestamp;
    h = (h ^ (h >>> 31)) * 0x94D049BB133111EBL;
    return h ^ (h >>> 29);
  }
}
