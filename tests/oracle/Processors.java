import java.time.Duration;
import java.util.Objects;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ContextualFixedKeyProcessor;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.FixedKeyRecord;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;

/** The named Processor API processors. Each owns the key-value store named after its node. */
final class Processors {
  static KStream<String, String> attach(KStream<String, String> input, Scenario.Node node) {
    return switch (node.op) {
      case "tally" -> input.processValues(() -> new Tally(node.id), node.id);
      case "dedup" -> input.process(() -> new Dedup(node.id), node.id);
      default -> input.process(() -> new Snapshot(node), node.id);
    };
  }

  private static final class Tally extends ContextualFixedKeyProcessor<String, String, String> {
    private final String name;

    Tally(String name) {
      this.name = name;
    }

    @Override
    public void process(FixedKeyRecord<String, String> record) {
      if (record.key() == null)
        return;
      KeyValueStore<String, String> store = context().getStateStore(name);
      String count = Functions.combiner("sum").apply(store.get(record.key()), "1");
      store.put(record.key(), record.value() == null ? null : count);
      context().forward(record.withValue(record.value() + "#" + count));
    }
  }

  private static final class Dedup extends ContextualProcessor<String, String, String, String> {
    private final String name;

    Dedup(String name) {
      this.name = name;
    }

    @Override
    public void process(Record<String, String> record) {
      KeyValueStore<String, String> store = context().getStateStore(name);
      if (record.key() == null || Objects.equals(store.get(record.key()), record.value()))
        return;
      store.put(record.key(), record.value());
      context().forward(record);
    }
  }

  private static final class Snapshot implements Processor<String, String, String, String> {
    private final Scenario.Node node;
    private KeyValueStore<String, String> store;

    Snapshot(Scenario.Node node) {
      this.node = node;
    }

    @Override
    public void init(ProcessorContext<String, String> context) {
      store = context.getStateStore(node.id);
      context.schedule(Duration.ofMillis(node.interval),
          node.type.equals("wall") ? PunctuationType.WALL_CLOCK_TIME : PunctuationType.STREAM_TIME, now -> {
            try (var rows = store.all()) {
              rows.forEachRemaining(row -> context.forward(new Record<>(row.key, row.value, now)));
            }
          });
    }

    @Override
    public void process(Record<String, String> record) {
      if (record.key() != null)
        store.put(record.key(), record.value());
    }
  }
}
