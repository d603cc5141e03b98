import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The referee's command line: BROKER_DIR WORKLOAD [options] -- COMMAND... See bench/README.md. */
final class Options {
  private static final Map<String, Double> DEFAULTS =
      Map.of("--scale", 1.0, "--partitions", 4.0, "--nodes", 1.0, "--seed", 1.0, "--rate", 0.0, "--seconds",
          20.0, "--kills", 0.0, "--settle", 0.0, "--patience", 90.0);

  final Path broker;
  final String workload;
  final List<String> command;
  final boolean deleteState;
  private final Map<String, Double> numbers = new HashMap<>(DEFAULTS);

  Options(List<String> arguments) {
    int dashes = arguments.indexOf("--");
    require(dashes >= 2 && dashes + 1 < arguments.size(),
        "usage: bench/referee WORKLOAD [options] -- COMMAND...");
    broker = Path.of(arguments.get(0));
    workload = arguments.get(1);
    command = arguments.subList(dashes + 1, arguments.size());
    deleteState = arguments.subList(2, dashes).contains("--delete-state");
    for (int i = 2; i < dashes; i++) {
      String name = arguments.get(i);
      if (name.equals("--delete-state"))
        continue;
      require(numbers.containsKey(name), "unknown option " + name);
      String value = arguments.get(++i);
      require(value.matches("\\d+(\\.\\d+)?"), name + " needs a number, not " + value);
      numbers.put(name, Double.parseDouble(value));
    }
    require(count("--nodes") > 0 && count("--partitions") > 0, "--nodes and --partitions must be at least 1");
    require(count("--kills") == 0 || number("--rate") > 0, "--kills needs --rate");
    require(!deleteState || count("--kills") > 0, "--delete-state needs --kills");
    require(number("--rate") == 0 || number("--seconds") > 0, "--rate needs --seconds above 0");
  }

  double number(String name) {
    return numbers.get(name);
  }

  int count(String name) {
    return (int) number(name);
  }

  long secondsAsMillis(String name) {
    return (long) (number(name) * 1000);
  }

  private static void require(boolean condition, String message) {
    if (!condition)
      throw new IllegalArgumentException(message);
  }
}
