/** Sums users' clicks per region. */
final class Clicks extends WithRegions {
  Clicks() {
    super(4_000_000);
  }

  @Override
  void next(Input input, long timestamp) {
    String user = user();
    int clicks = 1 + random.nextInt(20);
    input.send("in", user, Integer.toString(clicks), timestamp);
    table.add(regions.getOrDefault(user, "UNKNOWN"), clicks);
  }
}
