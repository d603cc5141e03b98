import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Random;

/** Draws a random topology, keeping only nodes that the rules admit, and input for it. */
final class Generator {
  /**
   * An operator and the kinds of its inputs: Stream, Table, Windowed table, Global table, Updates. Repeats
   * add weight.
   */
  private static final List<String> MENU = List.of("filter S", "filterNot S", "map S", "mapValues S",
      "flatMap S", "flatMapValues S", "selectKey S", "split S", "merge SS", "merge SS", "repartition S",
      "toTable S", "toTable U", "tally S", "dedup S", "snapshot S", "snapshot S", "snapshot S", "count S",
      "count S", "count S", "reduce S", "reduce S", "reduce S", "aggregate S", "aggregate S", "aggregate S",
      "aggregate S", "cogroup SS", "cogroup SSS", "streamJoin SS", "streamJoin SS", "streamJoin SS",
      "streamJoin SS", "streamJoin SS", "streamTableJoin ST", "streamTableJoin ST", "streamTableJoin ST",
      "globalJoin SG", "tableJoin TT", "tableJoin TT", "foreignJoin TT", "foreignJoin TT", "tableFilter T",
      "tableFilterNot T", "tableMapValues T", "tableCount T", "tableReduce T", "tableAggregate T",
      "untilTimeLimit T", "untilTimeLimit W", "toStream T", "windowsToStream W", "windowsToStream W");

  private final Random random;
  private final Scenario scenario = new Scenario();
  private final List<Scenario.Node> nodes = scenario.nodes;
  private final Rules.Schedule schedule;
  private Rules rules;

  private Generator(long seed) {
    random = new Random(seed * 0x9E3779B97F4A7C15L); // neighbouring seeds would start alike
    schedule = Rules.Schedule.values()[pick(0, 0, 0, 1, 1, 1, 1, 1, 2, 3)];
    rules = Rules.check(nodes, schedule).orElseThrow();
    scenario.seed = seed;
  }

  /** A scenario without expectations, flagged as far as the rules allow. */
  static Scenario generate(long seed, int steps) {
    var generator = new Generator(seed);
    generator.drawTopology();
    generator.drawSteps(steps);
    return generator.scenario;
  }

  private void drawTopology() {
    for (int wanted = pick(1, 1, 1, 2, 2, 3, 3, 5, 7, 10), tries = 0; wanted > 0 && tries < 200; tries++) {
      String[] entry = MENU.get(random.nextInt(MENU.size())).split(" ");
      for (int attempt = 0; attempt < 8; attempt++) {
        if (!add(entry[0], entry[1]))
          continue;
        wanted--;
        var added = nodes.get(nodes.size() - 1);
        if (added.window != null && chance(45))
          add("untilWindowCloses", "", added.id);
        break;
      }
    }
    for (var output : List.copyOf(rules.flows.entrySet())) {
      if (consumed(output.getKey()) && (output.getValue().node.in.isEmpty() || chance(75)))
        continue;
      String id = output.getKey();
      if (output.getValue().kind == Rules.Kind.TABLE || output.getValue().kind == Rules.Kind.WINDOWED) {
        String op = output.getValue().kind == Rules.Kind.TABLE ? "toStream" : "windowsToStream";
        for (int attempt = 0; attempt < 50 && !add(op, "", id);) attempt++;
        id = nodes.get(nodes.size() - 1).id;
      }
      var flow = rules.flows.get(id);
      if (flow.kind != Rules.Kind.STREAM && flow.kind != Rules.Kind.UPDATES)
        continue;
      add(flow.kind == Rules.Kind.STREAM && chance(10) ? "toDynamic" : "to", "", id);
      nodes.get(nodes.size() - 1).compare = flow.kind == Rules.Kind.UPDATES ? "table"
          : orderOf(id) == Rules.Order.TOTAL                                ? "sequence"
                                                                            : "multiset";
    }
    scenario.everyUpdate = rules.everyUpdate;
    scenario.bulk = schedule != Rules.Schedule.STEPS;
    scenario.partitioned = scenario.bulk
        && (schedule == Rules.Schedule.SORTED || Rules.check(nodes, Rules.Schedule.PARTITIONED).isPresent());
  }

  /** Partitioned runs compare multisets anyway, so a sink's comparison need only hold with one partition. */
  private Rules.Order orderOf(String id) {
    return Rules.check(nodes, schedule == Rules.Schedule.STEPS ? schedule : Rules.Schedule.BULK)
        .orElse(rules)
        .flows.get(id)
        .order;
  }

  /** Adds an operator, with any new sources that it needs, or adds nothing. */
  private boolean add(String op, String kinds, String... given) {
    int size = nodes.size();
    var inputs = new ArrayList<>(List.of(given));
    for (char kind : kinds.toCharArray()) inputs.add(input(kind, inputs));
    if (!inputs.contains(null)) {
      append(op, inputs);
      var checked = Rules.check(nodes, schedule);
      if (checked.isPresent()) {
        rules = checked.get();
        return true;
      }
    }
    nodes.subList(size, nodes.size()).clear();
    return false;
  }

  /** Usually a loose end; else any node, which makes fan-outs and diamonds; else a new source. */
  private String input(char kind, List<String> taken) {
    var all = new ArrayList<>(rules.flows.keySet());
    all.removeIf(id
        -> rules.flows.get(id).kind == Rules.Kind.SINK || rules.flows.get(id).kind.name().charAt(0) != kind);
    var loose = all.stream().filter(id -> !consumed(id) && !taken.contains(id)).toList();
    if (!loose.isEmpty() && chance(85))
      return loose.get(random.nextInt(loose.size()));
    boolean canStart = kind != 'W' && kind != 'U' && nodes.stream().filter(n -> n.in.isEmpty()).count() < 4;
    if (!all.isEmpty() && (!canStart || chance(taken.isEmpty() ? 90 : 50)))
      return all.get(random.nextInt(all.size()));
    if (kind == 'S' && !taken.isEmpty() && chance(10))
      return taken.get(0);
    return canStart ? append(kind == 'S'    ? "stream"
                              : kind == 'T' ? "table"
                                            : "globalTable",
                          List.of())
                          .id
                    : null;
  }

  private boolean consumed(String id) {
    return nodes.stream().anyMatch(n -> n.in.contains(id));
  }

  private Scenario.Node append(String op, List<String> inputs) {
    var n = new Scenario.Node();
    n.id = "n" + nodes.size();
    n.op = op;
    n.in = inputs;
    nodes.add(n);
    if (inputs.isEmpty())
      n.topic = "in" + (nodes.size() - 1);
    if (op.matches("map|flatMap|selectKey|globalJoin|foreignJoin|table(Count|Reduce|Aggregate)")
        || op.matches("count|reduce|aggregate") && chance(30))
      n.key = pick("sameKey", "initial", "bucket", "bucket", "bucketOrNull");
    if (op.endsWith("Join")) {
      n.type = op.matches("streamJoin|tableJoin") ? pick("inner", "left", "outer") : pick("inner", "left");
      n.fn = pick("pair", "pair", "pair", "sum");
    }
    switch (op) {
      case "table", "toTable" -> n.history = chance(25) ? pick(6L, 15L, Rules.FOREVER) : null;
      case "filter", "filterNot", "tableFilter", "tableFilterNot" -> n.fn = predicate();
      case "map", "mapValues", "tableMapValues" -> n.fn = pick("increment", "withKey", "oddOrNull");
      case "flatMap", "flatMapValues" -> n.fn = pick("twice", "countUp");
      case "split" -> n.fns = chance(50) ? List.of(predicate()) : List.of(predicate(), predicate());
      case "count", "reduce", "aggregate", "cogroup" -> drawAggregate(n);
      case "tableReduce", "tableAggregate" -> {
        n.fn = pick("sum", "concat");
        n.subtractor = n.fn.equals("sum") ? "subtract" : "retract";
        if (op.equals("tableAggregate"))
          n.init = n.fn.equals("sum") ? "0" : "^";
      }
      case "streamJoin" -> {
        n.before = pick(0L, 2L, 5L, 10L);
        n.after = chance(50) && n.before > 0 ? n.before : pick(1L, 3L, 8L);
        n.grace = grace();
      }
      case "streamTableJoin" -> {
        var table = nodes.stream().filter(source -> source.id.equals(inputs.get(1))).findAny().orElseThrow();
        if (table.op.equals("table") && !rules.flows.containsKey(table.id) && chance(40))
          table.history = pick(15L, Rules.FOREVER);
        if (table.history != null && chance(60))
          n.grace = pick(0L, 3L, 5L);
      }
      case "snapshot", "untilTimeLimit" -> {
        n.interval = pick(3L, 5L, 10L);
        if (op.equals("snapshot"))
          n.type = pick("stream", "stream", "wall");
      }
      case "toStream", "windowsToStream" -> n.everyUpdate = chance(20) ? true : null;
      case "to" -> n.topic = "out" + (nodes.size() - 1);
      case "toDynamic" -> {
        n.fn = predicate();
        n.topics = List.of("yes" + (nodes.size() - 1), "no" + (nodes.size() - 1));
      }
      default -> {
      }
    }
    return n;
  }

  private void drawAggregate(Scenario.Node n) {
    if (chance(70)) {
      String type = pick("tumbling", "hopping", "sliding", "session");
      long size = type.equals("session") ? pick(2L, 3L, 5L) : pick(4L, 5L, 10L);
      n.window = new Scenario.Window(type, size, type.equals("hopping") ? pick(2L, 3L) : null,
          n.op.equals("cogroup") ? Rules.FOREVER : grace());
      if (chance(30))
        n.onClose = true;
    }
    if (n.op.equals("count"))
      return;
    String fn = pick("sum", "concat", n.window == null ? "concatOrNull" : "concat");
    if (n.op.equals("cogroup"))
      n.fns = n.in.stream().map(input -> fn.equals("sum") ? fn : pick(fn, "retract", "pair")).toList();
    else
      n.fn = fn;
    if (n.op.equals("reduce"))
      return;
    n.init = fn.equals("sum") ? "0" : "^";
    if (n.window != null && n.window.type().equals("session"))
      n.merger = fn.equals("sum") ? "sum" : "pair";
  }

  private void drawSteps(int count) {
    var sources = nodes.stream().filter(n -> n.in.isEmpty()).toList();
    boolean wallClock = nodes.stream().anyMatch(n -> "wall".equals(n.type));
    int disorder = schedule == Rules.Schedule.SORTED ? 0 : pick(10, 25, 40), nulls = pick(0, 5, 10);
    var owners = new HashMap<Long, String>(); // bulk input has no timestamp on two topics
    var newest = new HashMap<String, Long>();
    var mergeTime = new HashMap<Scenario.Step, Long>();
    long now = pick(0, 0, 20);
    while (scenario.steps.size() < count) {
      var step = new Scenario.Step();
      scenario.steps.add(step);
      if (wallClock && chance(25)) {
        step.advance = pick(1L, 2L, 5L, 12L);
        continue;
      }
      var source = sources.get(random.nextInt(sources.size()));
      step.topic = source.topic;
      long time = chance(disorder) ? Math.max(0, now - pick(1, 2, 3, 5, 8, 15))
                                   : (now += pick(0, 0, 1, 1, 1, 2, 2, 3, 5, chance(30) ? 20 : 1));
      while (scenario.bulk && !owners.computeIfAbsent(time, t -> step.topic).equals(step.topic)) time++;
      now = Math.max(now, time);
      String value = chance(source.op.equals("stream") ? nulls : 20) ? null
          : chance(3)                                                ? ""
                                                                     : "" + (1 + random.nextInt(9));
      step.record =
          new Scenario.Row(chance(nulls) ? null : pick("a", "a", "a", "b", "b", "c", "ab"), value, time);
      mergeTime.put(step, source.op.equals("globalTable") ? -1 : newest.merge(step.topic, time, Math::max));
    }
    // Taking the oldest head first is a stable sort by each topic's running maximum. Global tables load
    // before all else.
    if (scenario.bulk)
      scenario.steps.sort(Comparator.comparing(mergeTime::get));
  }

  private long grace() {
    return schedule.compareTo(Rules.Schedule.BULK) > 0 ? Rules.FOREVER
                                                       : pick(0L, 0L, 2L, 5L, 10L, Rules.FOREVER);
  }

  private String predicate() {
    return pick("even", "large", "hasValue", "keyIsA");
  }

  private boolean chance(int percent) {
    return random.nextInt(100) < percent;
  }

  @SafeVarargs
  private <T> T pick(T... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
