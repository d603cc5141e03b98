import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;

/** The admin requests that faults need. */
final class BrokerControls {
  private final Admin admin;

  BrokerControls(Admin admin) {
    this.admin = admin;
  }

  /** Sets the client's producer_byte_rate, or removes it if {@code bytesPerSecond} is null. */
  void setProducerQuota(String clientId, Double bytesPerSecond) throws Exception {
    var client = new ClientQuotaEntity(Map.of(ClientQuotaEntity.CLIENT_ID, clientId));
    var change = new ClientQuotaAlteration.Op("producer_byte_rate", bytesPerSecond);
    admin.alterClientQuotas(List.of(new ClientQuotaAlteration(client, List.of(change)))).all().get();
  }

  /** Leaves the partition two replicas, either of which may accept writes alone. */
  void allowUncleanElection(TopicPartition partition) throws Exception {
    var changes = List.of(new AlterConfigOp(new ConfigEntry("min.insync.replicas", "1"), OpType.SET),
        new AlterConfigOp(new ConfigEntry("unclean.leader.election.enable", "true"), OpType.SET));
    var topic = new ConfigResource(ConfigResource.Type.TOPIC, partition.topic());
    admin.incrementalAlterConfigs(Map.of(topic, changes)).all().get();
    var replicas = Optional.of(new NewPartitionReassignment(List.of(1, 2)));
    admin.alterPartitionReassignments(Map.of(partition, replicas)).all().get();
  }

  /** Returns the leader's id, or -1, followed by the in-sync replicas' ids. */
  String describeReplicas(TopicPartition partition) throws Exception {
    var topics = admin.describeTopics(List.of(partition.topic())).allTopicNames().get();
    TopicPartitionInfo info = topics.get(partition.topic()).partitions().get(partition.partition());
    var ids = new StringBuilder().append(info.leader() == null ? -1 : info.leader().id());
    for (var replica : info.isr()) ids.append(' ').append(replica.id());
    return ids.toString();
  }
}
