import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Utils;

/**
 * Feeds the job's windowed count. While a transaction with one record is open in partition 0, a record with a
 * later timestamp reaches partition 1. Neither is late in its own partition, so each must be counted once,
 * unless it is aborted.
 */
final class UpstreamTransactions {
  static final int PARTITIONS = 2;
  /** The job's window size, with which each record gets a window of its own. */
  private static final long WINDOW_MS = 10_000;

  private final String topic;
  private final Map<String, Object> settings;
  private final Ledger ledger;
  /** For each value that may be counted, whether it has been. */
  private final Map<String, Boolean> counted = new ConcurrentHashMap<>();
  private Producer<String, String> producer;
  private String uncommittedValue;
  /** It starts in the past, because brokers reject timestamps in the future. */
  private long timestamp = System.currentTimeMillis() - 24 * 3_600_000;

  /** {@code settings} must include a transactional id. */
  UpstreamTransactions(String topic, Map<String, Object> settings, Ledger ledger) {
    this.topic = topic;
    this.settings = settings;
    this.ledger = ledger;
  }

  void beginTransaction(Producer<String, String> plainProducer) throws Exception {
    if (producer == null) {
      producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
      producer.initTransactions();
    }
    producer.beginTransaction();
    var earlier = makeRecord(0);
    uncommittedValue = earlier.value();
    producer.send(earlier).get();
    var later = makeRecord(1);
    counted.put(later.value(), false);
    plainProducer.send(later).get();
  }

  void commitTransaction() {
    counted.put(uncommittedValue, false);
    producer.commitTransaction();
  }

  void abortTransaction() {
    producer.abortTransaction();
  }

  void checkCount(String value, long count) {
    if (count != 1 || !counted.replace(value, false, true))
      ledger.complain(
          "the windowed count " + count + " of " + value + " is repeated or has no committed input");
  }

  boolean isComplete() {
    return !counted.containsValue(false);
  }

  private ProducerRecord<String, String> makeRecord(int partition) {
    timestamp += 2 * WINDOW_MS;
    // The job groups by value, and a record can only be made late by one that reaches the same task.
    String value = "t" + timestamp;
    while (Utils.toPositive(Utils.murmur2(Utils.utf8(value))) % PARTITIONS != 0) value += "+";
    return new ProducerRecord<>(topic, partition, timestamp, "", value);
  }
}
