/** Joins each order with its payment, if that came within 5 s. */
final class Join extends Workload {
  private long orders;

  Join() {
    super(600_000);
  }

  @Override
  boolean outputsTable() {
    return false;
  }

  @Override
  void next(Input input, long timestamp) {
    String key = "order-" + Long.toHexString(orders++ * 0x9E3779B97F4A7C15L), order = text(60),
           payment = text(30);
    long delay = random.nextInt(6000);
    input.send("in", key, order, timestamp - delay);
    input.send("other", key, payment, timestamp);
    if (delay <= 5000)
      stream.add(key, order + "|" + payment, timestamp);
  }
}
