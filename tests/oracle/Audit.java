import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.processor.api.Processor;

/**
 * Checks joins and final results against their plain definitions, so that no Kafka Streams bug becomes an
 * expectation.
 */
final class Audit {
  private final List<Runnable> checks = new ArrayList<>();

  static final class Violation extends RuntimeException {
    private static final long serialVersionUID = 1;

    Violation(String message) {
      super(message);
    }
  }

  void afterStep() {
    checks.forEach(Runnable::run);
  }

  void watch(Scenario.Node node, Builder built) {
    if (node.op.equals("streamJoin"))
      watchStreamJoin(node, built);
    if (node.op.equals("tableJoin") || node.op.equals("foreignJoin"))
      watchTableJoin(node, built);
    if (node.op.equals("untilWindowCloses") || Boolean.TRUE.equals(node.onClose)) {
      var seen = new HashSet<Object>();
      built.<KTable<?, ?>>get(node.id).toStream().foreach(
          (window, value) -> require(seen.add(window), "second final result"));
    }
  }

  private void watchTableJoin(Scenario.Node node, Builder built) {
    Map<String, String> left = content(built.get(node.in.get(0))), right = content(built.get(node.in.get(1)));
    Map<String, String> actual = content(built.get(node.id));
    checks.add(() -> {
      var keys = new HashSet<>(left.keySet());
      if (node.type.equals("outer"))
        keys.addAll(right.keySet());
      var expected = new HashMap<String, String>();
      for (String key : keys) {
        String partner =
            right.get(node.key == null ? key : Functions.selector(node.key).apply(key, left.get(key)));
        if (partner != null || !node.type.equals("inner"))
          expected.put(key, Functions.combiner(node.fn).apply(left.get(key), partner));
      }
      require(expected.equals(actual), node.op + " is not the join of its inputs");
    });
  }

  private void watchStreamJoin(Scenario.Node node, Builder built) {
    var join = new PlainJoin(node);
    var actual = new ArrayList<Scenario.Row>();
    tap(built.get(node.in.get(0)), row -> join.accept(0, row));
    tap(built.get(node.in.get(1)), row -> join.accept(1, row));
    tap(built.get(node.id), actual::add);
    checks.add(()
                   -> require(Scenario.sorted(join.output).equals(Scenario.sorted(actual)),
                       node.type + " streamJoin departs from its rules"));
  }

  /** The stream-stream join by its plain definition. Side 0 is the left. */
  private static final class PlainJoin {
    private record Held(int side, Scenario.Row row) {}

    final List<Scenario.Row> output = new ArrayList<>();
    private final Scenario.Node node;
    private final List<Held> stored = new ArrayList<>(), unmatched = new ArrayList<>();
    private final long[] clocks = {-1, -1};

    PlainJoin(Scenario.Node node) {
      this.node = node;
    }

    void accept(int side, Scenario.Row row) {
      var held = new Held(side, row);
      boolean outer = node.type.equals("outer") || node.type.equals("left") && side == 0;
      if (row.key() == null && row.value() != null && outer)
        emit(held, null, row.time());
      if (row.key() == null || row.value() == null)
        return;
      clocks[side] = Math.max(clocks[side], row.time());
      long now = Math.max(clocks[0], clocks[1]);
      var closed = unmatched.stream().filter(old -> end(old) + node.grace < now).toList();
      closed.forEach(old -> emit(old, null, old.row.time()));
      unmatched.removeAll(closed);
      stored.removeIf(old -> old.row.time() <= clocks[old.side] - node.before - node.after - node.grace);
      var partners = stored.stream()
                         .filter(old
                             -> old.side != side && old.row.key().equals(row.key())
                                 && old.row.time() <= end(held) && row.time() <= end(old))
                         .toList();
      partners.forEach(old -> emit(held, old.row.value(), Math.max(row.time(), old.row.time())));
      unmatched.removeAll(partners);
      stored.add(held);
      if (!outer || !partners.isEmpty())
        return;
      if (end(held) < now)
        emit(held, null, row.time());
      else
        unmatched.add(held);
    }

    private long end(Held held) {
      return held.row.time() + (held.side == 0 ? node.after : node.before);
    }

    private void emit(Held held, String partner, long time) {
      var joiner = Functions.combiner(node.fn);
      String value =
          held.side == 0 ? joiner.apply(held.row.value(), partner) : joiner.apply(partner, held.row.value());
      output.add(new Scenario.Row(held.row.key(), value, time));
    }
  }

  private static Map<String, String> content(KTable<String, String> table) {
    var content = new HashMap<String, String>();
    table.toStream().foreach((key, value) -> content.compute(key, (k, old) -> value));
    return content;
  }

  private static void tap(KStream<String, String> stream, Consumer<Scenario.Row> consumer) {
    stream.process(() -> new Processor<String, String, Void, Void>() {
      @Override
      public void process(org.apache.kafka.streams.processor.api.Record<String, String> record) {
        consumer.accept(new Scenario.Row(record.key(), record.value(), record.timestamp()));
      }
    });
  }

  private static void require(boolean holds, String otherwise) {
    if (!holds)
      throw new Violation(otherwise);
  }
}
