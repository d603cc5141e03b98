import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Function;
import org.apache.kafka.common.utils.Utils;

/** Feeds an engine from outside, checks its whole output and reports how it did. See bench/README.md. */
public final class Referee {
  /** Output is judged once it has not grown for this long. */
  static final long QUIET_MILLISECONDS = 2500;

  public static void main(String[] arguments) throws Exception {
    judge(arguments, Workload::named);
  }

  /** Runs the workload that the command line names, prints the report, and exits. */
  static void judge(String[] arguments, Function<String, Workload> workloads) throws Exception {
    var report = new LinkedHashMap<String, Object>();
    try {
      run(new Options(List.of(arguments)), workloads, report);
    } catch (IllegalStateException | IllegalArgumentException error) {
      report.put("error", error.getMessage());
    }
    System.out.println(new ObjectMapper().writeValueAsString(report));
    System.exit(report.containsKey("error") ? 1 : 0);
  }

  private static void run(Options options, Function<String, Workload> workloads, Map<String, Object> report)
      throws Exception {
    var workload = workloads.apply(options.workload);
    workload.random = new SplittableRandom((long) options.number("--seed"));
    report.put("workload", options.workload);
    int records = (int) (workload.records * options.number("--scale"));
    if (records < 4)
      throw new IllegalArgumentException("--scale leaves no records for the warm-up");

    long brokerPid = Long.parseLong(Files.readString(options.broker.resolve("pid")).trim());
    String servers = Files.readString(options.broker.resolve("address")).trim();
    String id = "run" + System.currentTimeMillis() + "-" + ProcessHandle.current().pid();
    var command = new ArrayList<>(options.command);
    command.addAll(List.of(options.workload, "--bootstrap-servers", servers, "--application-id", id));
    Path home = Files.createTempDirectory(id);
    long eventTime = System.currentTimeMillis() - 12 * 3_600_000;

    try (var topics = new Topics(servers, id, options.count("--partitions"))) {
      workload.preload(topics, eventTime - 60_000);
      topics.flush();
      try (var engine = new Engine(command, home, options.count("--nodes"))) {
        Thread.sleep(options.secondsAsMillis("--settle"));
        var backlog = new Backlog(options, workload, topics, engine, brokerPid, eventTime);
        backlog.warmUp(records / 4);
        if (options.number("--rate") > 0) {
          backlog.confirmWarmUp();
          new SteadyLoad(options, workload, topics, engine).run(report);
        } else {
          backlog.measure(records, report);
        }
        report.put("peak_rss_mib", engine.peakMebibytes());
      }
    }
    // A failed run keeps its nodes' logs and state.
    Utils.delete(home.toFile());
  }
}
