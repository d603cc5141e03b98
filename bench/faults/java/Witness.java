import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.ConfigResource.Type;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * usage: Witness BROKERS APPLICATION
 *
 * <p>Feeds the job `campaign`, and checks its output as it comes, with Java's clients alone. It answers each
 * line of standard input with one line.
 */
public final class Witness {
  private static final int BURST_MS = 250;
  private static final int BURST_LINES = 2 * Ledger.USERS;

  private final String brokers;
  private final String application;
  private final Ledger ledger = new Ledger();
  private final Admin admin;
  private final BrokerControls controls;
  private final UpstreamTransactions transactions;
  private final KafkaProducer<String, String> producer;
  private final ScheduledExecutorService feeder = Executors.newSingleThreadScheduledExecutor();
  private final List<TopicPartition> outputs = new ArrayList<>();
  private final Map<TopicPartition, Long> positions = new ConcurrentHashMap<>();

  private Witness(String brokers, String application) {
    this.brokers = brokers;
    this.application = application;
    admin = Admin.create(settings(Map.of("default.api.timeout.ms", 120_000)));
    controls = new BrokerControls(admin);
    transactions = new UpstreamTransactions(
        topic("timed"), settings(Map.of("transactional.id", "upstream", "max.block.ms", 120_000)), ledger);
    producer = createProducer();
    outputs.add(new TopicPartition(topic("windowed"), 0));
    for (int partition = 0; partition < Ledger.PARTITIONS; partition++) {
      outputs.add(new TopicPartition(topic("out"), partition));
      outputs.add(new TopicPartition(topic("counts"), partition));
    }
  }

  public static void main(String[] arguments) throws Exception {
    Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
      failure.printStackTrace();
      System.exit(1);
    });
    var witness = new Witness(arguments[0], arguments[1]);
    var orders = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String order; (order = orders.readLine()) != null;) System.out.println(witness.answer(order));
    System.exit(0);
  }

  private Object answer(String order) throws Exception {
    return switch (order) {
      case "begin" -> begin();
      case "end" -> end();
      case "hasten clean-up" -> hastenCleanUp();
      case "sent" -> ledger.sent();
      case "done" -> ledger.done();
      case "problem" -> ledger.problem();
      case "is complete" -> ledger.isComplete() && transactions.isComplete();
      case "has windowed counts" -> transactions.isComplete();
      case "describe replicas" -> controls.describeReplicas(getTruncatedPartition());
      case "has read all" -> hasReadAll();
      case "is in sync" -> isInSync();
      default -> {
        runCommand(order);
        yield "ok";
      }
    };
  }

  private void runCommand(String command) throws Exception {
    String[] words = command.split(" ");
    switch (command) {
      case "begin transaction" -> transactions.beginTransaction(producer);
      case "commit transaction" -> transactions.commitTransaction();
      case "abort transaction" -> transactions.abortTransaction();
      case "allow unclean election" -> controls.allowUncleanElection(getTruncatedPartition());
      case "send burst" -> sendBurst();
      case "overwrite lost offsets" -> overwriteLostOffsets();
      case String _ when words[0].equals("set-quota") ->
        controls.setProducerQuota(words[1], Double.valueOf(words[2]));
      case String _ when words[0].equals("remove-quota") -> controls.setProducerQuota(words[1], null);
      default -> throw new IllegalArgumentException(command);
    }
  }

  private KafkaProducer<String, String> createProducer() {
    var own = Map.<String, Object>of(
        "delivery.timeout.ms", Integer.MAX_VALUE, "max.block.ms", Integer.MAX_VALUE, "linger.ms", 20);
    return new KafkaProducer<>(settings(own), new StringSerializer(), new StringSerializer());
  }

  private TopicPartition getTruncatedPartition() {
    return new TopicPartition(topic("in"), 0);
  }

  /**
   * Writes more records than one burst put in the partition. They are not in the ledger, so any output for
   * them is reported. The producer is new, because the partition has lost the old one's sequence numbers.
   */
  private void overwriteLostOffsets() {
    TopicPartition partition = getTruncatedPartition();
    try (var newProducer = createProducer()) {
      for (int count = 0; count < BURST_LINES; count++)
        newProducer.send(
            new ProducerRecord<>(partition.topic(), partition.partition(), "", "after-truncation"));
    }
  }

  private Map<String, Object> settings(Map<String, Object> own) {
    Map<String, Object> all = new HashMap<>(own);
    all.put("bootstrap.servers", brokers);
    all.put("enable.metrics.push", false);
    return all;
  }

  private String topic(String name) {
    return application + "-" + name;
  }

  private int begin() throws Exception {
    List<NewTopic> topics = new ArrayList<>();
    for (String name : List.of("in", "other", "out", "counts")) {
      topics.add(new NewTopic(topic(name), Ledger.PARTITIONS, (short) 3));
    }
    topics.add(new NewTopic(topic("timed"), UpstreamTransactions.PARTITIONS, (short) 3));
    topics.add(new NewTopic(topic("windowed"), 1, (short) 3));
    admin.createTopics(topics).all().get();
    for (int user = 0; user < Ledger.USERS; user++) {
      producer.send(new ProducerRecord<>(topic("other"), Ledger.user(user), Ledger.region(user))).get();
    }
    feeder.scheduleWithFixedDelay(this::sendBurst, 0, BURST_MS, TimeUnit.MILLISECONDS);
    new Thread(this::readOutput).start();
    return ledger.sent();
  }

  private int end() throws InterruptedException {
    feeder.shutdown();
    feeder.awaitTermination(1, TimeUnit.HOURS);
    producer.flush();
    return ledger.sent();
  }

  /**
   * Kafka frees only whole segments, and keeps a transaction's marker for a day. No campaign is that long.
   */
  private int hastenCleanUp() throws Exception {
    var changes = List.of(new AlterConfigOp(new ConfigEntry("segment.ms", "60000"), OpType.SET),
        new AlterConfigOp(new ConfigEntry("delete.retention.ms", "120000"), OpType.SET));
    Map<ConfigResource, Collection<AlterConfigOp>> internal = new HashMap<>();
    for (String name : admin.listTopics().names().get()) {
      if (name.startsWith(topic("millrace-")))
        internal.put(new ConfigResource(Type.TOPIC, name), changes);
    }
    admin.incrementalAlterConfigs(internal).all().get();
    return internal.size();
  }

  private void sendBurst() {
    for (int count = 0; count < BURST_LINES; count++) {
      int number = ledger.next();
      producer.send(new ProducerRecord<>(topic("in"), number % Ledger.PARTITIONS, "", Ledger.line(number)),
          (written, failure) -> {
            if (failure != null)
              ledger.complain("the input could not be written: " + failure);
          });
    }
  }

  private void readOutput() {
    var settings = settings(Map.of("isolation.level", "read_committed", "auto.offset.reset", "none",
        "fetch.min.bytes", 100_000, "fetch.max.wait.ms", 100, "default.api.timeout.ms", Integer.MAX_VALUE));
    try (
        var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new ByteArrayDeserializer())) {
      consumer.assign(outputs);
      for (TopicPartition output : outputs) consumer.seek(output, 0);
      while (true) {
        for (var record : consumer.poll(Duration.ofMillis(500))) {
          if (record.topic().equals(topic("out"))) {
            ledger.seeJoined(record.key(), new String(record.value(), StandardCharsets.UTF_8));
          } else if (record.topic().equals(topic("windowed"))) {
            transactions.checkCount(record.key(), ByteBuffer.wrap(record.value()).getLong());
          } else {
            ledger.seeCount(record.key(), ByteBuffer.wrap(record.value()).getLong());
          }
        }
        for (TopicPartition output : outputs) positions.put(output, consumer.position(output));
      }
    }
  }

  /** To the very end of each partition, which an open transaction would prevent. */
  private boolean hasReadAll() throws Exception {
    Map<TopicPartition, OffsetSpec> asked = new HashMap<>();
    for (TopicPartition output : outputs) asked.put(output, OffsetSpec.latest());
    return admin.listOffsets(asked).all().get().entrySet().stream().allMatch(
        end -> positions.getOrDefault(end.getKey(), 0L) >= end.getValue().offset());
  }

  /** Whether every partition has all three replicas again. */
  private boolean isInSync() throws InterruptedException {
    try {
      var names = admin.listTopics(new ListTopicsOptions().listInternal(true)).names().get();
      return admin.describeCluster().nodes().get().size() == 3
          && admin.describeTopics(names).allTopicNames().get().values().stream().allMatch(
              topic -> topic.partitions().stream().allMatch(partition -> partition.isr().size() == 3));
    } catch (ExecutionException unreachable) {
      return false;
    }
  }
}
