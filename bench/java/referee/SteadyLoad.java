import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * Sends at a steady rate, each record stamped with the time at which it was due, while nodes are killed in
 * turn.
 */
final class SteadyLoad {
  private final Options options;
  private final Workload workload;
  private final Topics topics;
  private final Engine engine;
  private final long start = System.currentTimeMillis();
  private final LongStream.Builder delays = LongStream.builder();
  private long lastOutput = start;

  SteadyLoad(Options options, Workload workload, Topics topics, Engine engine) {
    this.options = options;
    this.workload = workload;
    this.topics = topics;
    this.engine = engine;
  }

  void run(Map<String, Object> report) throws Exception {
    awaitRightOutput(background(this::feed), background(this::kill));
    report.put("kills", options.count("--kills"));
    report.put("state_deleted", options.deleteState);
    if (workload.outputsTable())
      return;
    long[] sorted = delays.build().sorted().toArray();
    report.put("latency_p50_ms", sorted[sorted.length / 2]);
    report.put("latency_p99_ms", sorted[(int) (sorted.length * 0.99)]);
    report.put("latency_max_ms", sorted[sorted.length - 1]);
  }

  private Void feed() throws Exception {
    double rate = options.number("--rate");
    double records = rate * options.number("--seconds");
    for (long i = 0; i < records; i++) {
      long due = start + (long) (i * 1000 / rate);
      sleepUntil(due);
      synchronized (workload) {
        workload.next(topics, due);
      }
    }
    if (workload.windowed())
      topics.sendClosers(System.currentTimeMillis() + 60_000);
    topics.flush();
    return null;
  }

  private Void kill() throws Exception {
    int kills = options.count("--kills");
    for (int kill = 0; kill < kills; kill++) {
      sleepUntil(
          start + (long) ((kill + 0.5 + Math.random()) * options.number("--seconds") * 1000 / (kills + 1)));
      engine.killAndRestart(kill % options.count("--nodes"), options.deleteState);
    }
    return null;
  }

  private void awaitRightOutput(FutureTask<Void> feeder, FutureTask<Void> killer) throws Exception {
    while (true) {
      engine.checkAlive();
      topics.poll(this::saw);
      long quiet = System.currentTimeMillis() - lastOutput;
      if (!feeder.isDone() || !killer.isDone() || quiet < Referee.QUIET_MILLISECONDS)
        continue;
      feeder.get();
      killer.get();
      String difference = workload.expected().difference();
      if (difference == null)
        return;
      if (quiet > options.secondsAsMillis("--patience"))
        throw new IllegalStateException("wrong output: " + difference);
    }
  }

  private void saw(ConsumerRecord<String, String> output) {
    lastOutput = System.currentTimeMillis();
    delays.add(lastOutput - output.timestamp());
    synchronized (workload) {
      workload.expected().saw(output.key(), output.value(), output.timestamp());
    }
  }

  private static void sleepUntil(long time) throws InterruptedException {
    Thread.sleep(Math.max(0, time - System.currentTimeMillis()));
  }

  private static FutureTask<Void> background(Callable<Void> work) {
    var task = new FutureTask<>(work);
    var thread = new Thread(task);
    thread.setDaemon(true);
    thread.start();
    return task;
  }
}
