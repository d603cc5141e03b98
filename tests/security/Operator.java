import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.*;
import org.apache.kafka.common.resource.*;
import org.apache.kafka.common.serialization.*;

/** Obeys one line of standard input at a time, since each of Kafka's own tools takes seconds to start. */
public class Operator {
  private final Admin admin;
  private final Producer<String, String> producer;
  private final Consumer<String, String> consumer;

  private Operator(Map<String, Object> settings) {
    admin = Admin.create(settings);
    producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
  }

  public static void main(String[] arguments) throws Exception {
    var operator =
        new Operator(Map.of("bootstrap.servers", arguments[0], "isolation.level", "read_committed"));
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null;) {
      operator.obey(line.split("\t"));
      System.out.println("done");
    }
    System.exit(0);
  }

  private static List<TopicPartition> partitions(String topic) {
    return List.of(new TopicPartition(topic, 0), new TopicPartition(topic, 1));
  }

  private void print(String topic) {
    var ends = consumer.endOffsets(partitions(topic));
    consumer.assign(ends.keySet());
    consumer.seekToBeginning(ends.keySet());
    while (ends.keySet().stream().anyMatch(each -> consumer.position(each) < ends.get(each))) {
      consumer.poll(Duration.ofMillis(50)).forEach(row -> System.out.println(row.key() + " " + row.value()));
    }
    consumer.unsubscribe();
  }

  private void obey(String[] words) throws Exception {
    switch (words[0]) {
      case "topic" -> admin.createTopics(List.of(new NewTopic(words[1], 2, (short) 1))).all().get();
      case "empty" -> {
        for (var each : partitions(words[1])) {
          admin.deleteRecords(Map.of(each, RecordsToDelete.beforeOffset(-1))).all().get();
        }
      }
      case "write" -> {
        for (int i = 2; i < words.length; ++i)
          producer.send(new ProducerRecord<>(words[1], i % 2, null, words[i]));
        producer.flush();
      }
      case "print" -> print(words[1]);
      case "scram" -> {
        var kind = new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096);
        var user = new UserScramCredentialUpsertion(words[1], kind, words[2]);
        admin.alterUserScramCredentials(List.of(user)).all().get();
      }
      case "allow" -> {
        var resource = new ResourcePattern(
            ResourceType.fromString(words[2]), words[3], PatternType.fromString(words[4]));
        var entry =
            new AccessControlEntry(words[1], "*", AclOperation.fromString(words[5]), AclPermissionType.ALLOW);
        var binding = new AclBinding(resource, entry);
        admin.createAcls(List.of(binding)).all().get();
        while (admin.describeAcls(binding.toFilter()).values().get().isEmpty()) Thread.sleep(2);
      }
      default -> throw new IllegalArgumentException(words[0]);
    }
  }
}
