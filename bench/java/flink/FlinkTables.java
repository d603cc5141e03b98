import java.util.List;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/** The referee's topics as Flink tables: t_in and t_other to read, and records or upserts to write. */
final class FlinkTables {
  private static final String TIME = "ts TIMESTAMP_LTZ(3) METADATA FROM 'timestamp'";
  private static final String RECORDS = "'connector'='kafka', 'key.fields'='k'";
  private static final String FORMAT =
      "'key.format'='raw', 'value.format'='raw', 'value.fields-include'='EXCEPT_KEY'";
  private static final String READING = "'scan.startup.mode'='earliest-offset', "
      + "'properties.isolation.level'='read_committed', 'properties.max.poll.records'='10000', "
      + "'properties.fetch.max.wait.ms'='20', 'properties.receive.buffer.bytes'='1048576'";
  private static final String WRITING = "'sink.delivery-guarantee'='exactly-once', "
      + "'properties.transaction.timeout.ms'='600000', 'properties.batch.size'='262144', "
      + "'properties.linger.ms'='100'";

  static void declare(StreamTableEnvironment tables, PeerArguments arguments) {
    String columns = "k STRING, v STRING, " + TIME;
    for (String name : List.of("in", "other")) {
      tables.executeSql(create(
          "t_" + name, columns + watermark(arguments.workload), RECORDS, topic(arguments, name), READING));
    }
    String sink = String.join(", ", topic(arguments, "out"), WRITING,
        "'sink.transactional-id-prefix'='" + arguments.applicationId + "'");
    tables.executeSql(create("records", columns, RECORDS, sink));
    tables.executeSql(create(
        "upserts", "k STRING, v STRING, PRIMARY KEY (k) NOT ENFORCED", "'connector'='upsert-kafka'", sink));
  }

  private static String create(String name, String columns, String... options) {
    return "CREATE TABLE %s (%s) WITH (%s)".formatted(name, columns, String.join(", ", options));
  }

  private static String topic(PeerArguments arguments, String name) {
    return "'topic'='%s-%s', 'properties.bootstrap.servers'='%s', %s".formatted(
        arguments.applicationId, name, arguments.servers, FORMAT);
  }

  private static String watermark(String job) {
    if (!List.of("windows", "sessions", "join").contains(job))
      return "";
    return ", WATERMARK FOR ts AS ts - INTERVAL " + (job.equals("join") ? "'1' HOUR" : "'5' SECOND");
  }
}
