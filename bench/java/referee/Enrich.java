/** Re-keys orders by user, and puts the user's region in front. */
final class Enrich extends WithRegions {
  Enrich() {
    super(3_000_000);
  }

  @Override
  boolean outputsTable() {
    return false;
  }

  @Override
  void next(Input input, long timestamp) {
    String user = user(), value = user + " " + text(84);
    input.send("in", "order-" + random.nextInt(1 << 30), value, timestamp);
    String region = regions.get(user);
    if (region != null)
      stream.add(user, region + " " + value, timestamp);
  }
}
