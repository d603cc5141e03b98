import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A peer's command line: settings to override as name=value, and then what the referee appends. */
final class PeerArguments {
  final Map<String, String> overrides = new LinkedHashMap<>();
  final String workload;
  final String servers;
  final String applicationId;
  final String stateDir;

  PeerArguments(String[] array) {
    List<String> arguments = List.of(array);
    servers = valueOf("--bootstrap-servers", arguments);
    applicationId = valueOf("--application-id", arguments);
    stateDir = valueOf("--state-dir", arguments);
    int first = 0;
    for (; array[first].contains("="); first++) {
      String[] setting = array[first].split("=", 2);
      overrides.put(setting[0], setting[1]);
    }
    workload = array[first];
  }

  private static String valueOf(String option, List<String> arguments) {
    int index = arguments.indexOf(option);
    if (index < 0 || index + 1 == arguments.size())
      throw new IllegalArgumentException(option + " is missing");
    return arguments.get(index + 1);
  }
}
