import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.MockProducer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.processor.internals.StreamTask;

/**
 * Tests the bulk and partitioned flags: one driver per partition, all input written first, and internal
 * topics that lag at random. The driver would deliver internal records at once, so its task is fed directly.
 */
final class Cluster {
  private record Message(String topic, byte[] key, byte[] value, long time) {}

  private record Queue(String topic, int partition, boolean internal) {}

  private final List<Runner> runners = new ArrayList<>();
  private final Map<Queue, Deque<Message>> queues = new LinkedHashMap<>();
  private final Map<String, List<Scenario.Row>> output = new TreeMap<>();
  private final Random random;
  private final int salt;
  private long offset;

  private Cluster(Random random) {
    this.random = random;
    salt = random.nextInt();
  }

  static Map<String, List<Scenario.Row>> run(Scenario scenario, int partitions, Random random) {
    var cluster = new Cluster(random);
    try {
      for (int i = 0; i < partitions; i++) cluster.runners.add(new Runner(scenario, Runner.Setup.PLAIN));
      for (var step : scenario.steps) {
        if (scenario.nodes.stream().anyMatch(n -> n.op.equals("globalTable") && n.topic.equals(step.topic))) {
          cluster.runners.forEach(runner -> runner.apply(step));
        } else {
          cluster.write(new Message(step.topic, bytes(step.record.key()), bytes(step.record.value()),
                            step.record.time()),
              false);
        }
      }
      while (!cluster.queues.isEmpty()) cluster.advance(scenario.sinks().keySet());
      return cluster.output;
    } finally {
      cluster.runners.forEach(Runner::close);
    }
  }

  private void write(Message message, boolean internal) {
    int hash = message.key == null ? random.nextInt()
                                   : new SplittableRandom(salt + Arrays.hashCode(message.key)).nextInt();
    var queue = new Queue(message.topic, Math.floorMod(hash, runners.size()), internal);
    queues.computeIfAbsent(queue, q -> new ArrayDeque<>()).add(message);
  }

  /** Processes a burst from one internal partition, or from one partition's inputs, oldest head first. */
  private void advance(Set<String> sinks) {
    Queue chosen = List.copyOf(queues.keySet()).get(random.nextInt(queues.size()));
    for (int burst = 1 << random.nextInt(5); burst > 0 && queues.containsKey(chosen); burst--) {
      Queue next = chosen.internal ? chosen
                                   : queues.keySet()
                                         .stream()
                                         .filter(q -> !q.internal && q.partition == chosen.partition)
                                         .min(Comparator.comparing(q -> queues.get(q).peek().time))
                                         .orElseThrow();
      Message m = queues.get(next).poll();
      if (queues.get(next).isEmpty())
        queues.remove(next);
      TopologyTestDriver driver = runners.get(next.partition).driver;
      StreamTask task = Internals.get(driver, "task");
      task.addRecords(new TopicPartition(m.topic, 0),
          List.of(new ConsumerRecord<>(m.topic, 0, offset++, m.time, TimestampType.CREATE_TIME, 0, 0, m.key,
              m.value, new RecordHeaders(), Optional.empty())));
      Internals.hurryOuterJoins(driver);
      if (!task.process(0))
        throw new IllegalStateException("the task did not take its record");
      MockProducer<byte[], byte[]> producer = Internals.get(driver, "producer");
      for (var sent : producer.history()) {
        if (sinks.contains(sent.topic())) {
          output.computeIfAbsent(sent.topic(), t -> new ArrayList<>())
              .add(new Scenario.Row(text(sent.key()), text(sent.value()), sent.timestamp()));
        } else if (!sent.topic().endsWith("-changelog")) {
          write(new Message(sent.topic(), sent.key(), sent.value(), sent.timestamp()), true);
        }
      }
      producer.clear();
    }
  }

  private static byte[] bytes(String text) {
    return text == null ? null : text.getBytes();
  }

  private static String text(byte[] bytes) {
    return bytes == null ? null : new String(bytes);
  }
}
