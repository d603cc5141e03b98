import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers;

/** One test driver running one scenario. */
final class Runner implements AutoCloseable {
  /** Configurations that should not change a result. All but ROCKSDB keep their stores in memory. */
  enum Setup { PLAIN, AUDITED, LONG_RETENTION, MATERIALIZED, OPTIMIZED, CACHED, ROCKSDB }

  final TopologyTestDriver driver;
  private final Audit audit = new Audit();
  private final Path directory;

  Runner(Scenario scenario, Setup setup) {
    try {
      directory = Files.createTempDirectory("oracle");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    var config = new Properties();
    config.put("application.id", "oracle");
    config.put("bootstrap.servers", "unused:0");
    config.put("state.dir", directory.toString());
    config.put("default.key.serde", Serdes.StringSerde.class);
    config.put("default.value.serde", Serdes.StringSerde.class);
    config.put("max.task.idle.ms", -1L);
    config.put("__emit.interval.ms.kstreams.windowed.aggregation__", 0L);
    config.put("__emit.interval.ms.kstreams.outer.join.spurious.results.fix__", 0L);
    config.put("statestore.cache.max.bytes", setup == Setup.CACHED ? 10L << 20 : 0L);
    config.put("topology.optimization", setup == Setup.OPTIMIZED ? "all" : "none");
    if (setup != Setup.ROCKSDB)
      config.put("dsl.store.suppliers.class", BuiltInDslStoreSuppliers.InMemoryDslStoreSuppliers.class);
    try {
      driver = new TopologyTestDriver(Builder.build(scenario, setup, config, audit), config, Instant.EPOCH);
    } catch (RuntimeException e) {
      delete(directory.toFile());
      throw e;
    }
  }

  /** Runs one step at a time and returns each step's output in canonical form. */
  static List<Map<String, List<Scenario.Row>>> run(Scenario scenario, Setup setup) {
    var outputs = new ArrayList<Map<String, List<Scenario.Row>>>();
    try (var runner = new Runner(scenario, setup)) {
      for (var step : scenario.steps) {
        runner.apply(step);
        var output = new TreeMap<String, List<Scenario.Row>>();
        for (String topic : scenario.sinks().keySet()) {
          output.put(topic,
              runner.driver.createOutputTopic(topic, new StringDeserializer(), new StringDeserializer())
                  .readRecordsToList()
                  .stream()
                  .map(r -> new Scenario.Row(r.key(), r.value(), r.timestamp()))
                  .toList());
        }
        outputs.add(output);
      }
    }
    return scenario.canonical(outputs);
  }

  void apply(Scenario.Step step) {
    Internals.hurryOuterJoins(driver);
    if (step.advance != null)
      driver.advanceWallClockTime(Duration.ofMillis(step.advance));
    else
      driver.createInputTopic(step.topic, new StringSerializer(), new StringSerializer())
          .pipeInput(step.record.key(), step.record.value(), step.record.time());
    audit.afterStep();
  }

  @Override
  public void close() {
    try {
      driver.close();
    } finally {
      delete(directory.toFile());
    }
  }

  private static void delete(java.io.File file) {
    if (file.isDirectory())
      Arrays.stream(file.listFiles()).forEach(Runner::delete);
    file.delete();
  }
}
