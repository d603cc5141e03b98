import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;

import java.util.Arrays;
import java.util.Locale;
import java.util.regex.Pattern;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.kstream.TimeWindows;

/** The referee's workloads in Kafka Streams' DSL. */
final class StreamsJobs {
  private static final Pattern NOT_A_WORD = Pattern.compile("\\W+");

  static KStream<String, String> job(
      String name, StreamsBuilder builder, KStream<String, String> in, String other) {
    return switch (name) {
      case "filter" ->
        in.filterNot((key, value) -> value.startsWith("ABC"))
            .mapValues(value -> value.toLowerCase(Locale.ROOT));
      case "word-count" ->
        in.flatMapValues(line -> Arrays.asList(NOT_A_WORD.split(line.toLowerCase(Locale.ROOT))))
            .groupBy((key, word) -> word)
            .count()
            .toStream()
            .mapValues(StreamsJobs::text);
      case "clicks" ->
        in.leftJoin(builder.<String, String>table(other),
              (clicks, region) -> KeyValue.pair(region == null ? "UNKNOWN" : region, Long.parseLong(clicks)))
            .map((user, pair) -> pair)
            .groupByKey(Grouped.with(Serdes.String(), Serdes.Long()))
            .reduce(Long::sum)
            .toStream()
            .mapValues(StreamsJobs::text);
      case "enrich" ->
        in.selectKey((key, value) -> value.substring(0, value.indexOf(' ')))
            .join(builder.<String, String>table(other), (value, region) -> region + " " + value);
      case "windows" ->
        in.groupByKey()
            .windowedBy(TimeWindows.ofSizeAndGrace(ofSeconds(10), ofSeconds(5)).advanceBy(ofSeconds(2)))
            .count()
            .toStream((key, count) -> key.key() + "@" + key.window().start())
            .mapValues(StreamsJobs::text);
      case "sessions" ->
        in.groupByKey()
            .windowedBy(SessionWindows.ofInactivityGapAndGrace(ofSeconds(10), ofSeconds(5)))
            .count()
            .toStream((key, count) -> key.key() + "@" + key.window().start() + "-" + key.window().end())
            .mapValues(StreamsJobs::text);
      case "join" ->
        in.join(builder.<String, String>stream(other), StreamsJobs::paidOrder,
            JoinWindows.ofTimeDifferenceAndGrace(ofSeconds(5), ofHours(1)));
      case "profiles" -> in.groupByKey().aggregate(() -> "0 ", StreamsJobs::profile).toStream();
      default -> throw new IllegalArgumentException("no workload is named " + name);
    };
  }

  private static String paidOrder(String order, String payment) {
    return order + "|" + payment;
  }

  private static String profile(String key, String value, String old) {
    return (Long.parseLong(old, 0, old.indexOf(' '), 10) + 1) + " " + value;
  }

  private static String text(Long count) {
    return count == null ? null : count.toString();
  }
}
