/** Keeps a count and the last value per key, where nearly every key is new. */
final class Profiles extends Workload {
  Profiles() {
    super(2_000_000);
  }

  @Override
  void next(Input input, long timestamp) {
    String key = "user-" + random.nextInt(records), value = text(96), old = (String) table.rows.get(key);
    input.send("in", key, value, timestamp);
    table.rows.put(
        key, (old == null ? 1 : 1 + Long.parseLong(old.substring(0, old.indexOf(' ')))) + " " + value);
  }
}
