import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Decides from a topology's shape whether its result is defined under a schedule, and how far its order is.
 */
final class Rules {
  /** A grace or history so long that no generated record is ever late. */
  static final long FOREVER = 100_000;

  /**
   * The SORTED schedule is PARTITIONED with input in timestamp order, so that co-partitioned topics do not
   * race.
   */
  enum Schedule { STEPS, BULK, PARTITIONED, SORTED }

  /** UPDATES is a table's update stream of which only the resulting content is defined. */
  enum Kind { STREAM, UPDATES, TABLE, WINDOWED, GLOBAL, SINK }

  /**
   * How much of the sequence of records or updates is defined. NONE leaves a stream's multiset, a table's
   * content.
   */
  enum Order { NONE, PER_KEY, TOTAL }

  /** What is known of one node's output. */
  static final class Flow {
    Scenario.Node node;
    Kind kind;
    Order order = Order.TOTAL;
    final Set<Flow> lineage = new HashSet<>(); // this flow and all upstream of it
    final Set<Flow> crossings = new HashSet<>(); // those of the lineage that read a repartition topic
    boolean rekeyed, versioned;
    boolean noisy; // may repeat tombstones, depending on what lies downstream
    boolean sealed; // a table that may only be turned into a stream

    boolean descendsFrom(Predicate<Flow> test) {
      return lineage.stream().anyMatch(test);
    }

    boolean isFinal() {
      return node.op.equals("untilWindowCloses") || node.onClose != null;
    }

    private void limit(Order most) {
      if (most.compareTo(order) < 0)
        order = most;
    }

    private void rekey() {
      rekeyed = true;
      if (order == Order.PER_KEY)
        order = Order.NONE;
    }
  }

  final Map<String, Flow> flows = new LinkedHashMap<>();
  boolean everyUpdate;
  private final Schedule schedule;
  private final boolean partitioned;

  private Rules(Schedule schedule) {
    this.schedule = schedule;
    partitioned = schedule.compareTo(Schedule.PARTITIONED) >= 0;
  }

  /** Empty if some result would be an accident. */
  static Optional<Rules> check(List<Scenario.Node> nodes, Schedule schedule) {
    var rules = new Rules(schedule);
    return nodes.stream().allMatch(rules::admit) && rules.punctuationIsDefined() ? Optional.of(rules)
                                                                                 : Optional.empty();
  }

  /** The test driver runs all tasks as one, so its stream time is a real task's only if there is just one. */
  private boolean punctuationIsDefined() {
    var timers = flows.values().stream().filter(f -> f.node.op.equals("snapshot")).toList();
    if (timers.size() != 1)
      return timers.isEmpty();
    return timers.get(0).node.type.equals("wall")
        || flows.values().stream().allMatch(f
            -> f.crossings.isEmpty()
                && (f.node.op.matches("stream|table") ? timers.get(0).lineage.contains(f) : true));
  }

  private boolean admit(Scenario.Node n) {
    List<Flow> in = n.in.stream().map(flows::get).toList();
    var out = new Flow();
    out.node = n;
    out.lineage.add(out);
    if (partitioned)
      out.limit(Order.PER_KEY);
    for (Flow input : in) {
      if (input.sealed && !n.op.matches("toStream|windowsToStream"))
        return false;
      if (input.kind == Kind.GLOBAL)
        continue;
      out.lineage.addAll(input.lineage);
      out.crossings.addAll(input.crossings);
      out.limit(input.order);
      out.rekeyed |= input.rekeyed;
    }
    out.kind = in.isEmpty() ? null : in.get(0).kind;
    if (n.op.equals("split"))
      for (int i = 0; i <= n.fns.size(); i++) flows.put(n.id + "." + i, out);
    else
      flows.put(n.id, out);

    boolean keyed = n.op.matches("count|reduce|aggregate|cogroup|toTable|streamJoin|streamTableJoin");
    if (n.key != null && !n.op.endsWith("Join"))
      out.rekey();
    boolean crosses =
        keyed && out.rekeyed || n.op.matches("repartition|foreignJoin|table(Count|Reduce|Aggregate)");
    if (crosses) {
      out.crossings.add(out);
      out.rekeyed = false;
    }
    boolean diamond = false, race = false, sharedTable = false;
    for (int i = 0; i < in.size(); i++) {
      for (Flow other : in.subList(0, i)) {
        Flow one = in.get(i);
        if (one.kind == Kind.GLOBAL)
          continue;
        boolean related = one.descendsFrom(other.lineage::contains),
                apart = crosses || !one.crossings.equals(other.crossings);
        if (related && apart)
          return false;
        diamond |= related;
        sharedTable |= one.descendsFrom(f -> f.kind == Kind.TABLE && other.lineage.contains(f));
        race |= apart && schedule != Schedule.STEPS
            || schedule == Schedule.PARTITIONED && !sources(one).equals(sources(other));
      }
    }
    if (race)
      out.limit(Order.NONE);
    // A left or outer join makes the repartition topics upstream of it keep null keys.
    if (n.op.matches("streamJoin|streamTableJoin|globalJoin") && !n.type.equals("inner")
        && out.crossings.stream().anyMatch(
            f -> f != out && f.node.op.matches("repartition|streamJoin|streamTableJoin")))
      return false;
    return admit(n, in, out, diamond, race, sharedTable);
  }

  private boolean admit(
      Scenario.Node n, List<Flow> in, Flow out, boolean diamond, boolean race, boolean sharedTable) {
    Flow first = in.isEmpty() ? null : in.get(0);
    boolean total = out.order == Order.TOTAL, perKey = out.order != Order.NONE;
    switch (n.op) {
      case "stream" -> out.kind = Kind.STREAM;
      case "globalTable" -> out.kind = Kind.GLOBAL;
      case "table", "toTable" -> {
        out.kind = Kind.TABLE;
        out.versioned = n.history != null;
        if (first != null && first.kind == Kind.UPDATES) {
          out.limit(Order.NONE);
          return !out.versioned;
        }
        return total || perKey && (n.history == null || n.history == FOREVER);
      }
      case "merge" -> {
        return !n.in.get(0).equals(n.in.get(1));
      }
      case "tally", "dedup", "snapshot" -> {
        if (!perKey || partitioned && out.rekeyed)
          return false;
        out.rekeyed |= !n.op.equals("tally");
        return !n.op.equals("snapshot") || schedule == Schedule.STEPS;
      }
      case "count", "reduce", "aggregate", "cogroup" -> {
        boolean commutes =
            n.op.equals("count") || (n.fns != null ? n.fns : List.of(n.fn)).stream().allMatch("sum" ::equals);
        out.kind = n.window == null ? Kind.TABLE : Kind.WINDOWED;
        if (n.window == null)
          return perKey || commutes;
        if (n.onClose != null || !n.window.type().equals("tumbling"))
          out.limit(Order.PER_KEY);
        out.sealed = n.onClose != null;
        if (n.window.grace() == FOREVER) {
          // Whether a null value extends a reduced session depends on whether it comes first.
          return n.onClose == null
              && (perKey || commutes && !(n.op.equals("reduce") && n.window.type().equals("session")));
        }
        return total && !n.op.equals("cogroup"); // each input of a cogroup has its own clock
      }
      case "streamJoin" -> {
        out.limit(Order.NONE);
        return n.grace == FOREVER ? n.type.equals("inner") : total;
      }
      case "streamTableJoin" -> {
        if (race || sharedTable || diamond && !perKey)
          return false;
        if (!diamond)
          out.order = first.order;
        return n.grace == null
            || out.order == Order.TOTAL && in.get(1).versioned
            && n.grace < in.get(1)
                             .lineage.stream()
                             .filter(f -> f.node.history != null)
                             .mapToLong(f -> f.node.history)
                             .min()
                             .orElseThrow();
      }
      case "tableFilter", "tableFilterNot", "tableMapValues" -> {
        out.versioned = first.versioned;
        out.noisy = first.noisy || !n.op.equals("tableMapValues") && !out.versioned;
      }
      case "tableJoin" -> {
        out.noisy = true;
        out.sealed = sharedTable; // its old values are wrong, and an inner join misses deletes
        if (diamond)
          out.limit(Order.NONE);
        return !(sharedTable && n.type.equals("inner"));
      }
      case "foreignJoin" -> {
        out.limit(Order.NONE);
        return in.stream().noneMatch(f -> f.descendsFrom(up -> up.versioned));
      }
      case "tableCount", "tableReduce", "tableAggregate" -> {
        // A sum of positive numbers whose row goes at zero depends on its input's content alone.
        if (n.op.equals("tableAggregate") && n.fn.equals("sum")
            && !first.descendsFrom(f -> f.node.op.equals("tableCount") || f.node.window != null))
          return true;
        everyUpdate = true;
        return n.op.equals("tableCount") ? first.order != Order.NONE : total;
      }
      case "untilWindowCloses", "untilTimeLimit" -> {
        out.sealed = true;
        out.limit(Order.PER_KEY);
        if (n.op.equals("untilWindowCloses"))
          return first.node.window.grace() != FOREVER;
        everyUpdate = true;
        return total && !first.noisy && !first.descendsFrom(f -> f.versioned);
      }
      case "toStream", "windowsToStream" -> {
        out.kind = n.everyUpdate != null || first.isFinal() ? Kind.STREAM : Kind.UPDATES;
        out.rekeyed = n.op.equals("windowsToStream");
        if (n.everyUpdate == null)
          return !first.versioned; // out-of-order updates are sent, but are not its content
        everyUpdate = true;
        return perKey && !first.noisy && !first.isFinal();
      }
      case "to", "toDynamic" -> out.kind = Kind.SINK;
      default -> {
      } // stateless
    }
    return true;
  }

  private static Set<Flow> sources(Flow flow) {
    return Set.copyOf(flow.lineage.stream().filter(f -> f.node.in.isEmpty()).toList());
  }
}
