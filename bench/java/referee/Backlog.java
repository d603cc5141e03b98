import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/** Makes many records visible at once, and measures what it takes until the last result is committed. */
final class Backlog {
  static final int RECORDS_PER_EVENT_MILLISECOND = 20;

  record Sample(long millis, double engineCpu, double brokerCpu) {}

  private final Options options;
  private final Workload workload;
  private final Topics topics;
  private final Engine engine;
  private final long brokerPid;
  private long eventTime, lastWarmUpOutput, changesInWarmUp;

  Backlog(Options options, Workload workload, Topics topics, Engine engine, long brokerPid, long eventTime) {
    this.options = options;
    this.workload = workload;
    this.topics = topics;
    this.engine = engine;
    this.brokerPid = brokerPid;
    this.eventTime = eventTime;
  }

  /** Nothing is timed, so the output is read as it comes. Returns once it is right: see confirmWarmUp. */
  void warmUp(int records) throws Exception {
    hold(records);
    topics.release();
    lastWarmUpOutput = millis();
    for (var ends = topics.outputEnds();; ends = topics.outputEnds()) {
      engine.checkAlive();
      if (!topics.readUpTo(ends))
        lastWarmUpOutput = millis();
      read(ends);
      String difference = workload.expected().difference();
      if (difference == null)
        break;
      if (millis() - lastWarmUpOutput > options.secondsAsMillis("--patience"))
        throw new IllegalStateException("wrong output: " + difference);
      Thread.sleep(100);
    }
    changesInWarmUp = workload.expected().changes();
  }

  /** Waits until the warm-up's output has stopped growing, and throws unless it has stayed right. */
  void confirmWarmUp() throws Exception {
    for (;; Thread.sleep(20)) {
      var ends = topics.outputEnds();
      if (!topics.readUpTo(ends)) {
        read(ends);
        lastWarmUpOutput = millis();
      }
      if (workload.expected().changes() != changesInWarmUp)
        throw new IllegalStateException("wrong output: more came after the warm-up's was complete");
      if (millis() - lastWarmUpOutput > Referee.QUIET_MILLISECONDS)
        return;
    }
  }

  /** Reports what was spent, or throws if the output is wrong. */
  void measure(int records, Map<String, Object> report) throws Exception {
    hold(records);
    confirmWarmUp();
    Thread.sleep(1000);
    double librdkafkaBefore = engine.librdkafkaCpuSeconds();
    Sample start = sample();
    topics.release();
    Sample end = awaitRightOutput();
    long millis = end.millis - start.millis;
    report.put("records", records);
    report.put("seconds", millis / 1000.0);
    report.put("records_per_second", records * 1000L / millis);
    report.put("engine_cpu_ns_per_record", Math.round((end.engineCpu - start.engineCpu) * 1e9 / records));
    report.put("broker_cpu_ns_per_record", Math.round((end.brokerCpu - start.brokerCpu) * 1e9 / records));
    report.put("librdkafka_cpu_percent",
        Math.round(100 * (engine.librdkafkaCpuSeconds() - librdkafkaBefore)
            / (engine.cpuSeconds() - start.engineCpu)));
  }

  private void hold(int records) throws Exception {
    topics.hold();
    for (int i = 0; i < records; i++) workload.next(topics, eventTime + i / RECORDS_PER_EVENT_MILLISECOND);
    eventTime += records / RECORDS_PER_EVENT_MILLISECOND + 120_000;
    if (workload.windowed())
      topics.sendClosers(eventTime - 60_000);
    topics.flush();
  }

  private void read(Map<TopicPartition, Long> ends) {
    Expected expected = workload.expected();
    while (!topics.readUpTo(ends))
      topics.poll(output -> expected.saw(output.key(), output.value(), output.timestamp()));
  }

  private static long millis() {
    return System.nanoTime() / 1_000_000;
  }

  private Sample sample() throws Exception {
    return new Sample(millis(), engine.cpuSeconds(), ProcessUsage.cpuSeconds(brokerPid));
  }

  /** Reads the output only once it has stopped growing, so that checking takes no CPU from the engine. */
  private Sample awaitRightOutput() throws Exception {
    var ends = topics.outputEnds();
    Sample lastGrowth = sample();
    String difference = null;
    for (boolean checked = false;; Thread.sleep(20)) {
      engine.checkAlive();
      var now = topics.outputEnds();
      long quiet = millis() - lastGrowth.millis;
      if (!now.equals(ends)) {
        ends = now;
        lastGrowth = sample();
        checked = false;
      } else if (quiet > Referee.QUIET_MILLISECONDS && !checked) {
        read(ends);
        difference = workload.expected().difference();
        if (difference == null)
          return lastGrowth;
        checked = true;
      } else if (checked && quiet > options.secondsAsMillis("--patience")) {
        throw new IllegalStateException("wrong output: " + difference);
      }
    }
  }
}
