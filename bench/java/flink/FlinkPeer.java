import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/** Runs one of the referee's workloads on Flink, exactly once, in one process, tuned for throughput. */
public final class FlinkPeer {
  public static void main(String[] array) throws Exception {
    var arguments = new PeerArguments(array);
    var environment = StreamExecutionEnvironment.createLocalEnvironment(settings(arguments));
    var tables = StreamTableEnvironment.create(environment);
    FlinkTables.declare(tables, arguments);
    tables.createTemporaryFunction("words", Words.class);
    tables.executeSql(FlinkJobs.query(arguments.workload, tables)).await();
  }

  private static Configuration settings(PeerArguments arguments) {
    String job = arguments.workload;
    var settings = new Configuration();
    settings.setString("parallelism.default", Integer.toString(Runtime.getRuntime().availableProcessors()));
    settings.setString("pipeline.object-reuse", "true");
    settings.setString("execution.checkpointing.interval", "1s");
    settings.setString("execution.checkpointing.incremental", "true");
    settings.setString("execution.checkpointing.dir", "file://" + arguments.stateDir);
    settings.setString("restart-strategy.type", "none");
    settings.setString(
        "state.backend.type", job.equals("join") || job.equals("profiles") ? "rocksdb" : "hashmap");
    settings.setString("taskmanager.memory.managed.size", "1g");
    settings.setString("table.local-time-zone", "UTC");
    if (List.of("word-count", "clicks", "profiles").contains(job)) {
      settings.setString("table.exec.mini-batch.enabled", "true");
      settings.setString("table.exec.mini-batch.allow-latency", "1s");
      settings.setString("table.exec.mini-batch.size", "500000");
    }
    arguments.overrides.forEach(settings::setString);
    return settings;
  }
}
