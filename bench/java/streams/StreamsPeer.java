import static java.time.Duration.ofSeconds;

import java.util.Properties;
import java.util.function.BiConsumer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.TopologyConfig;

/** Runs one of the referee's workloads on Kafka Streams, exactly once, tuned for throughput. */
public final class StreamsPeer {
  public static void main(String[] array) {
    start(array, (arguments, builder) -> {
      String id = arguments.applicationId;
      StreamsJobs.job(arguments.workload, builder, builder.stream(id + "-in"), id + "-other").to(id + "-out");
    });
  }

  /** Starts the topology that `define` builds. */
  static void start(String[] array, BiConsumer<PeerArguments, StreamsBuilder> define) {
    var arguments = new PeerArguments(array);
    var settings = new Properties();
    settings.put("application.id", arguments.applicationId);
    settings.put("bootstrap.servers", arguments.servers);
    settings.put("state.dir", arguments.stateDir);
    settings.put("default.key.serde", Serdes.StringSerde.class);
    settings.put("default.value.serde", Serdes.StringSerde.class);
    settings.put("processing.guarantee", "exactly_once_v2");
    settings.put("topology.optimization", "all");
    settings.put("num.stream.threads", Runtime.getRuntime().availableProcessors());
    settings.put("commit.interval.ms", 500);
    settings.put("transaction.timeout.ms", 60_000);
    settings.put("statestore.cache.max.bytes", 512L << 20);
    settings.put("producer.batch.size", 256 << 10);
    settings.put("consumer.max.poll.records", 10_000);
    settings.put("consumer.fetch.max.wait.ms", 20);
    settings.put("consumer.receive.buffer.bytes", 1 << 20);
    settings.put("buffered.records.per.partition", 20_000);
    settings.put("poll.ms", 10);
    settings.putAll(arguments.overrides);

    var builder = new StreamsBuilder(new TopologyConfig(new StreamsConfig(settings)));
    define.accept(arguments, builder);
    var streams = new KafkaStreams(builder.build(settings), settings);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> streams.close(ofSeconds(5))));
    streams.start();
  }
}
