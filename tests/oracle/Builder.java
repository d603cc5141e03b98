import static java.time.Duration.ofMillis;

import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.Set;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.TopologyConfig;
import org.apache.kafka.streams.kstream.Aggregator;
import org.apache.kafka.streams.kstream.Branched;
import org.apache.kafka.streams.kstream.CogroupedKStream;
import org.apache.kafka.streams.kstream.EmitStrategy;
import org.apache.kafka.streams.kstream.GlobalKTable;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.Joined;
import org.apache.kafka.streams.kstream.KGroupedStream;
import org.apache.kafka.streams.kstream.KGroupedTable;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Merger;
import org.apache.kafka.streams.kstream.Named;
import org.apache.kafka.streams.kstream.Reducer;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.kstream.SlidingWindows;
import org.apache.kafka.streams.kstream.Suppressed;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.ValueJoiner;
import org.apache.kafka.streams.kstream.ValueMapperWithKey;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/** Interprets a scenario's nodes with the Kafka Streams DSL. */
@SuppressWarnings("unchecked")
final class Builder {
  private static final Serde<String> TEXT = Serdes.String();
  private final StreamsBuilder dsl;
  private final Runner.Setup setup;
  private final Map<String, Object> built = new HashMap<>();
  private final Set<String> versioned = new HashSet<>();

  private Builder(Runner.Setup setup, Properties config) {
    this.setup = setup;
    dsl = new StreamsBuilder(new TopologyConfig(new StreamsConfig(config)));
  }

  static Topology build(Scenario scenario, Runner.Setup setup, Properties config, Audit audit) {
    var builder = new Builder(setup, config);
    for (var node : scenario.nodes) {
      boolean view = node.op.startsWith("tableFilter") || node.op.equals("tableMapValues");
      if (node.history != null || view && builder.versioned.containsAll(node.in))
        builder.versioned.add(node.id);
      builder.built.put(node.id, builder.add(node));
      if (setup == Runner.Setup.AUDITED && Collections.disjoint(builder.versioned, node.in))
        audit.watch(node, builder);
    }
    return builder.dsl.build(config);
  }

  <T> T get(String id) {
    return (T) Objects.requireNonNull(built.get(id), "no earlier node " + id);
  }

  private KStream<String, String> stream(Scenario.Node n, int input) {
    return get(n.in.get(input));
  }

  private KTable<String, String> table(Scenario.Node n, int input) {
    return get(n.in.get(input));
  }

  private Object add(Scenario.Node n) {
    return switch (n.op) {
      case "stream" -> dsl.stream(n.topic);
      case "table" -> dsl.table(n.topic, tableStore(n));
      case "globalTable" -> dsl.globalTable(n.topic);
      case "filter" -> stream(n, 0).filter(Functions.predicate(n.fn));
      case "filterNot" -> stream(n, 0).filterNot(Functions.predicate(n.fn));
      case "mapValues" -> stream(n, 0).mapValues(Functions.mapper(n.fn)::apply);
      case "selectKey" -> stream(n, 0).selectKey(Functions.selector(n.key)::apply);
      case "map" ->
        stream(n, 0).map(
            (k, v)
                -> KeyValue.pair(Functions.selector(n.key).apply(k, v), Functions.mapper(n.fn).apply(k, v)));
      case "flatMapValues" -> stream(n, 0).flatMapValues(v -> Functions.splitter(n.fn).apply(v));
      case "flatMap" ->
        stream(n, 0).flatMap(
            (k, v)
                -> Functions.splitter(n.fn)
                    .apply(v)
                    .stream()
                    .map(part -> KeyValue.pair(Functions.selector(n.key).apply(k, part), part))
                    .toList());
      case "split" -> {
        var split = stream(n, 0).split(Named.as(n.id + "."));
        for (int i = 0; i < n.fns.size(); i++)
          split.branch(Functions.predicate(n.fns.get(i)), Branched.as("" + i));
        built.putAll(split.defaultBranch(Branched.as("" + n.fns.size())));
        yield null;
      }
      case "merge" -> stream(n, 0).merge(stream(n, 1));
      case "repartition" -> stream(n, 0).repartition();
      case "toTable" -> stream(n, 0).toTable(tableStore(n));
      case "tally", "dedup", "snapshot" -> {
        dsl.addStateStore(Stores.keyValueStoreBuilder(Stores.inMemoryKeyValueStore(n.id), TEXT, TEXT));
        yield Processors.attach(stream(n, 0), n);
      }
      case "count", "reduce", "aggregate" -> aggregate(n);
      case "cogroup" -> cogroup(n);
      case "streamJoin", "streamTableJoin", "globalJoin", "tableJoin", "foreignJoin" ->
        join(n, Functions.combiner(n.fn)::apply);
      case "tableFilter", "tableFilterNot", "tableMapValues" -> view(n);
      case "tableCount" -> regroup(n).count().mapValues(count -> count.toString());
      case "tableReduce" ->
        regroup(n).reduce(Functions.combiner(n.fn)::apply, Functions.combiner(n.subtractor)::apply);
      case "tableAggregate" -> regroup(n).aggregate(() -> n.init, aggregator(n.fn), aggregator(n.subtractor));
      case "untilTimeLimit" ->
        table(n, 0).suppress(
            Suppressed.untilTimeLimit(ofMillis(n.interval), Suppressed.BufferConfig.unbounded()));
      case "untilWindowCloses" ->
        this.<KTable<Windowed<String>, String>>get(n.in.get(0))
            .suppress(Suppressed.untilWindowCloses(Suppressed.BufferConfig.unbounded()));
      case "toStream" -> table(n, 0).toStream();
      case "windowsToStream" ->
        this.<KTable<Windowed<String>, String>>get(n.in.get(0))
            .toStream((k, v) -> k.key() + "@" + k.window().start() + "-" + k.window().end());
      case "to", "toDynamic" -> {
        if (n.op.equals("to"))
          stream(n, 0).to(n.topic);
        else
          stream(n, 0).to((k, v, context) -> n.topics.get(Functions.predicate(n.fn).test(k, v) ? 0 : 1));
        yield null;
      }
      default -> throw Functions.unknown(n.op);
    };
  }

  private Object aggregate(Scenario.Node n) {
    KGroupedStream<String, String> grouped =
        n.key == null ? stream(n, 0).groupByKey() : stream(n, 0).groupBy(Functions.selector(n.key)::apply);
    Reducer<String> reducer = (a, b) -> Functions.combiner(n.fn).apply(a, b);
    var emit = Boolean.TRUE.equals(n.onClose) ? EmitStrategy.onWindowClose() : EmitStrategy.onWindowUpdate();
    KTable<?, ?> result;
    if (n.window == null) {
      result = n.op.equals("count") ? grouped.count()
          : n.op.equals("reduce")   ? grouped.reduce(reducer)
                                    : grouped.aggregate(() -> n.init, aggregator(n.fn));
    } else if (windows(n) instanceof SessionWindows sessions) {
      var windowed = grouped.windowedBy(sessions).emitStrategy(emit);
      result = n.op.equals("count") ? windowed.count(windowStore(n, Serdes.Long()))
          : n.op.equals("reduce")
          ? windowed.reduce(reducer, windowStore(n, TEXT))
          : windowed.aggregate(() -> n.init, aggregator(n.fn), merger(n), windowStore(n, TEXT));
    } else {
      var windowed =
          (windows(n) instanceof SlidingWindows sliding ? grouped.windowedBy(sliding)
                                                        : grouped.windowedBy((TimeWindows) windows(n)))
              .emitStrategy(emit);
      result = n.op.equals("count") ? windowed.count(windowStore(n, Serdes.Long()))
          : n.op.equals("reduce") ? windowed.reduce(reducer, windowStore(n, TEXT))
                                  : windowed.aggregate(() -> n.init, aggregator(n.fn), windowStore(n, TEXT));
    }
    return n.op.equals("count") ? result.mapValues(count -> count.toString()) : result;
  }

  private Object cogroup(Scenario.Node n) {
    CogroupedKStream<String, String> all = stream(n, 0).groupByKey().cogroup(aggregator(n.fns.get(0)));
    for (int i = 1; i < n.in.size(); i++)
      all = all.cogroup(stream(n, i).groupByKey(), aggregator(n.fns.get(i)));
    if (n.window == null)
      return all.aggregate(() -> n.init);
    if (windows(n) instanceof SessionWindows sessions)
      return all.windowedBy(sessions).aggregate(() -> n.init, merger(n), windowStore(n, TEXT));
    return (windows(n) instanceof SlidingWindows sliding ? all.windowedBy(sliding)
                                                         : all.windowedBy((TimeWindows) windows(n)))
        .aggregate(() -> n.init, windowStore(n, TEXT));
  }

  private Object join(Scenario.Node n, ValueJoiner<String, String, String> joiner) {
    return switch (n.op + " " + n.type) {
      case "streamJoin inner" -> stream(n, 0).join(stream(n, 1), joiner, joinWindows(n));
      case "streamJoin left" -> stream(n, 0).leftJoin(stream(n, 1), joiner, joinWindows(n));
      case "streamJoin outer" -> stream(n, 0).outerJoin(stream(n, 1), joiner, joinWindows(n));
      case "streamTableJoin inner" -> stream(n, 0).join(table(n, 1), joiner, joined(n));
      case "streamTableJoin left" -> stream(n, 0).leftJoin(table(n, 1), joiner, joined(n));
      case "globalJoin inner" -> stream(n, 0).join(global(n), Functions.selector(n.key)::apply, joiner);
      case "globalJoin left" -> stream(n, 0).leftJoin(global(n), Functions.selector(n.key)::apply, joiner);
      case "tableJoin inner" -> table(n, 0).join(table(n, 1), joiner, tableStore(n));
      case "tableJoin left" -> table(n, 0).leftJoin(table(n, 1), joiner, tableStore(n));
      case "tableJoin outer" -> table(n, 0).outerJoin(table(n, 1), joiner, tableStore(n));
      case "foreignJoin inner" ->
        table(n, 0).join(table(n, 1), Functions.selector(n.key), joiner, tableStore(n));
      case "foreignJoin left" ->
        table(n, 0).leftJoin(table(n, 1), Functions.selector(n.key), joiner, tableStore(n));
      default -> throw Functions.unknown(n.op + " " + n.type);
    };
  }

  private GlobalKTable<String, String> global(Scenario.Node n) {
    return get(n.in.get(1));
  }

  private KGroupedTable<String, String> regroup(Scenario.Node n) {
    // An aggregate passes off its initial value as a new row's old one. A store in between knows better.
    KTable<String, String> rows = versioned.contains(n.in.get(0))
        ? table(n, 0)
        : table(n, 0).mapValues(value -> value, Materialized.as(n.id + "-rows"));
    return rows.groupBy((k, v) -> KeyValue.pair(Functions.selector(n.key).apply(k, v), v));
  }

  /**
   * Any Materialized, even one of serdes alone, would make the view of a versioned table half unversioned.
   */
  private KTable<String, String> view(Scenario.Node n) {
    KTable<String, String> table = table(n, 0);
    boolean bare = versioned.contains(n.id);
    if (n.op.equals("tableMapValues")) {
      ValueMapperWithKey<String, String, String> mapper = Functions.mapper(n.fn)::apply;
      return bare ? table.mapValues(mapper) : table.mapValues(mapper, tableStore(n));
    }
    var test = Functions.predicate(n.fn);
    if (n.op.equals("tableFilter"))
      return bare ? table.filter(test) : table.filter(test, tableStore(n));
    return bare ? table.filterNot(test) : table.filterNot(test, tableStore(n));
  }

  private static Aggregator<String, String, String> aggregator(String name) {
    return (key, value, aggregate) -> Functions.combiner(name).apply(aggregate, value);
  }

  private static Merger<String, String> merger(Scenario.Node n) {
    return (key, a, b) -> Functions.combiner(n.merger).apply(a, b);
  }

  private static Object windows(Scenario.Node n) {
    Duration size = ofMillis(n.window.size()), grace = ofMillis(n.window.grace());
    return switch (n.window.type()) {
      case "tumbling" -> TimeWindows.ofSizeAndGrace(size, grace);
      case "hopping" -> TimeWindows.ofSizeAndGrace(size, grace).advanceBy(ofMillis(n.window.advance()));
      case "sliding" -> SlidingWindows.ofTimeDifferenceAndGrace(size, grace);
      case "session" -> SessionWindows.ofInactivityGapAndGrace(size, grace);
      default -> throw Functions.unknown(n.window.type());
    };
  }

  private static JoinWindows joinWindows(Scenario.Node n) {
    return JoinWindows.ofTimeDifferenceAndGrace(ofMillis(n.before), ofMillis(n.grace))
        .after(ofMillis(n.after));
  }

  private static Joined<String, String, String> joined(Scenario.Node n) {
    return Joined.with(TEXT, TEXT, TEXT, null, n.grace == null ? null : ofMillis(n.grace));
  }

  private Materialized<String, String, KeyValueStore<Bytes, byte[]>> tableStore(Scenario.Node n) {
    if (n.history != null)
      return Materialized.as(Stores.persistentVersionedKeyValueStore(n.id, ofMillis(n.history)));
    return setup == Runner.Setup.MATERIALIZED ? Materialized.as(n.id) : Materialized.with(TEXT, TEXT);
  }

  private <V, S extends StateStore> Materialized<String, V, S> windowStore(Scenario.Node n, Serde<V> values) {
    Materialized<String, V, S> store = Materialized.with(TEXT, values);
    // At the shortest retention, a jump in time expires a window before its final result is sent.
    return setup == Runner.Setup.LONG_RETENTION || n.onClose != null ? store.withRetention(Duration.ofDays(1))
                                                                     : store;
  }
}
