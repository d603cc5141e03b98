import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.common.utils.Utils;

/**
 * One run's topics, written and read with Kafka's Java clients. Closing deletes all that bear the run's id.
 */
final class Topics implements Workload.Input, AutoCloseable {
  private final String id;
  private final int partitions;
  private final Map<String, String> fullNames;
  private final Admin admin;
  private final KafkaProducer<String, String> plain;
  private final KafkaProducer<String, String> held;
  private final KafkaConsumer<String, String> consumer;
  private final List<TopicPartition> outputs;
  private boolean holding;
  private volatile Exception failure;
  private final Callback noteFailure = (ok, error) -> {
    if (error != null)
      failure = error;
  };

  Topics(String servers, String id, int partitions) throws Exception {
    this.id = id;
    this.partitions = partitions;
    admin = Admin.create(Map.of("bootstrap.servers", servers));
    fullNames = Map.of("in", id + "-in", "other", id + "-other", "out", id + "-out");
    var topics = fullNames.values().stream().map(name -> new NewTopic(name, partitions, (short) 1));
    admin.createTopics(topics.toList()).all().get();
    Serializer<String> text = (topic, string) -> string == null ? null : bytes(string);
    Deserializer<String> read =
        (topic, bytes) -> bytes == null ? null : new String(bytes, StandardCharsets.ISO_8859_1);
    plain = new KafkaProducer<>(Map.of("bootstrap.servers", servers, "linger.ms", 1), text, text);
    held = new KafkaProducer<>(
        Map.of("bootstrap.servers", servers, "linger.ms", 50, "batch.size", 128 << 10, "transactional.id",
            "referee-" + id, "transaction.timeout.ms", 900_000, "send.buffer.bytes", -1),
        text, text);
    held.initTransactions();
    consumer = new KafkaConsumer<>(
        Map.of("bootstrap.servers", servers, "isolation.level", "read_committed", "auto.offset.reset",
            "earliest", "max.poll.records", 10_000, "fetch.max.wait.ms", 20, "receive.buffer.bytes", -1),
        read, read);
    outputs = IntStream.range(0, partitions)
                  .mapToObj(partition -> new TopicPartition(id + "-out", partition))
                  .toList();
    consumer.assign(outputs);
  }

  @Override
  public void send(String topic, String key, String value, long timestamp) {
    var input = new ProducerRecord<>(fullNames.get(topic), null, timestamp, key, value);
    (holding ? held : plain).send(input, noteFailure);
  }

  /** Sends a record to every input partition, so that event time moves on in all of them. */
  void sendClosers(long timestamp) {
    for (int partition = 0; partition < partitions; partition++) {
      int number = 0;
      while (partitionOf(Workload.CLOSER + number) != partition) number++;
      send("in", Workload.CLOSER + number, "1", timestamp);
    }
  }

  /** What is sent from now on stays invisible, in an open transaction, until release. */
  void hold() {
    held.beginTransaction();
    holding = true;
  }

  void flush() throws Exception {
    (holding ? held : plain).flush();
    if (failure != null)
      throw failure;
  }

  void release() {
    held.commitTransaction();
    holding = false;
  }

  /** The output's last stable offsets. */
  Map<TopicPartition, Long> outputEnds() {
    return consumer.endOffsets(outputs);
  }

  boolean readUpTo(Map<TopicPartition, Long> ends) {
    return outputs.stream().allMatch(output -> consumer.position(output) >= ends.get(output));
  }

  void poll(Consumer<ConsumerRecord<String, String>> reader) {
    for (var output : consumer.poll(Duration.ofMillis(20))) {
      if (output.key() == null || output.partition() != partitionOf(output.key())) {
        throw new IllegalStateException(
            "key " + output.key() + " is not in the partition that a Java client would choose");
      }
      reader.accept(output);
    }
  }

  private int partitionOf(String key) {
    return Utils.toPositive(Utils.murmur2(bytes(key))) % partitions;
  }

  private static byte[] bytes(String string) {
    return string.getBytes(StandardCharsets.ISO_8859_1);
  }

  @Override
  public void close() {
    plain.close();
    held.close();
    consumer.close();
    var all = admin.listTopics().names().toCompletionStage().toCompletableFuture().join();
    var ours = all.stream().filter(name -> name.contains(id)).toList();
    admin.deleteTopics(ours).all().toCompletionStage().toCompletableFuture().join();
    admin.close();
  }
}
