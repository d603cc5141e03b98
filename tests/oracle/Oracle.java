import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;

/** The command line: generates scenarios, or answers given ones, by running Kafka Streams. See README.md. */
public final class Oracle {
  private static final String USAGE =
      "usage: tests/oracle/oracle generate --seeds FROM-TO --out DIR [--steps N]\n"
      + "       tests/oracle/oracle answer FILE...";

  public static void main(String[] args) throws IOException {
    System.setProperty("log4j2.level", "OFF");
    var options = new HashMap<>(Map.of("--steps", "30", "--seeds", ""));
    for (int i = 1; i + 1 < args.length; i += 2) options.put(args[i], args[i + 1]);
    if (args.length > 1 && args[0].equals("answer")) {
      for (int i = 1; i < args.length; i++) answer(Path.of(args[i]));
    } else if (args.length % 2 == 1 && args[0].equals("generate")
        && options.keySet().equals(Set.of("--seeds", "--out", "--steps"))
        && options.get("--seeds").matches("\\d+-\\d+") && options.get("--steps").matches("[1-9]\\d{0,3}")) {
      String[] seeds = options.get("--seeds").split("-");
      generate(Long.parseLong(seeds[0]), Long.parseLong(seeds[1]), Integer.parseInt(options.get("--steps")),
          Path.of(options.get("--out")));
    } else {
      System.err.println(USAGE);
      System.exit(2);
    }
  }

  private static void answer(Path file) {
    try {
      var scenario = Scenario.read(file);
      var expected = expect(scenario);
      System.out.print(scenario.text());
      for (var setup : Runner.Setup.values())
        doubt(scenario, setup, expected).ifPresent(why -> System.err.println(file + ": note: " + why));
    } catch (IOException | RuntimeException e) {
      System.err.println(file + ": " + cause(e));
      System.exit(1);
    }
  }

  private static void generate(long from, long to, int steps, Path out) throws IOException {
    Files.createDirectories(out);
    var uses = new TreeMap<String, Integer>();
    var remarks = new TreeMap<String, List<Long>>();
    long start = System.nanoTime();
    int kept = 0, bulk = 0, partitioned = 0;
    for (long seed = from; seed <= to; seed++) {
      var scenario = Generator.generate(seed, steps);
      var objection = judge(scenario);
      var remark = objection.isPresent() ? objection.map(why -> "discarded, " + why) : testFlags(scenario);
      remark.ifPresent(text -> remarks.computeIfAbsent(text, t -> new ArrayList<>()).add(scenario.seed));
      if (objection.isPresent())
        continue;
      Files.writeString(out.resolve(seed + ".json"), scenario.text());
      kept++;
      if (scenario.bulk)
        bulk++;
      if (scenario.partitioned)
        partitioned++;
      scenario.nodes.stream()
          .flatMap(n -> features(n).stream())
          .distinct()
          .forEach(name -> uses.merge(name, 1, Integer::sum));
    }
    System.out.printf("kept %d of %d seeds in %.0f s: %d bulk, %d partitioned%n", kept, to - from + 1,
        (System.nanoTime() - start) / 1e9, bulk, partitioned);
    System.out.println("uses: " + uses);
    remarks.forEach((text, seeds) -> System.out.println(text + ": seeds " + seeds));
  }

  private static List<Map<String, List<Scenario.Row>>> expect(Scenario scenario) {
    var expected = Runner.run(scenario, Runner.Setup.PLAIN);
    for (int i = 0; i < expected.size(); i++) scenario.steps.get(i).expect = expected.get(i);
    return expected;
  }

  /** Fills in the expectations; returns the reason to discard the scenario, if there is one. */
  private static Optional<String> judge(Scenario scenario) {
    try {
      var expected = expect(scenario);
      if (expected.stream().allMatch(Map::isEmpty))
        return Optional.of("no output");
      if (scenario.text().length() > 5_000 * scenario.steps.size())
        return Optional.of("too much output");
      return Arrays.stream(Runner.Setup.values())
          .flatMap(setup -> doubt(scenario, setup, expected).stream())
          .findFirst();
    } catch (RuntimeException e) {
      return Optional.of(cause(e));
    }
  }

  private static Optional<String> doubt(
      Scenario scenario, Runner.Setup setup, List<Map<String, List<Scenario.Row>>> expected) {
    if (setup == Runner.Setup.PLAIN || setup == Runner.Setup.CACHED && scenario.everyUpdate)
      return Optional.empty();
    try {
      return Runner.run(scenario, setup).equals(expected) ? Optional.empty()
                                                          : Optional.of(setup + " differs");
    } catch (RuntimeException e) {
      return Optional.of(setup + ": " + cause(e));
    }
  }

  /** Withdraws a flag that the rules grant and an experiment refutes, and says so. */
  private static Optional<String> testFlags(Scenario scenario) {
    var expected = scenario.steps.stream().map(step -> step.expect).toList();
    var random = new Random(scenario.seed);
    for (int partitions : new int[] {1, 1, 2, 3}) {
      boolean several = partitions > 1;
      if (!(several ? scenario.partitioned : scenario.bulk))
        break;
      if (scenario.total(List.of(Cluster.run(scenario, partitions, random)), several)
              .equals(scenario.total(expected, several)))
        continue;
      scenario.partitioned = false;
      scenario.bulk = several;
      return Optional.of((several ? "partitioned" : "bulk") + " flag withdrawn");
    }
    return Optional.empty();
  }

  private static List<String> features(Scenario.Node n) {
    var names = new ArrayList<>(List.of(n.type == null ? n.op : n.op + "/" + n.type));
    if (n.window != null)
      names.add((n.op.equals("cogroup") ? "cogroup/" : "window/") + n.window.type()
          + (n.onClose != null ? "/onClose" : ""));
    if (n.history != null)
      names.add("versioned");
    if (n.op.equals("streamTableJoin") && n.grace != null)
      names.add("streamTableJoin/grace");
    return names;
  }

  private static String cause(Throwable e) {
    while (e.getCause() != null) e = e.getCause();
    return e instanceof Audit.Violation ? e.getMessage() : e.toString().lines().findFirst().orElse("");
  }
}
