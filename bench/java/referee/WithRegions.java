import java.util.HashMap;
import java.util.Map;

/** A job that looks users up in a table of regions, from which one user in 21 is missing. */
abstract class WithRegions extends Workload {
  final Map<String, String> regions = new HashMap<>();

  WithRegions(int records) {
    super(records);
  }

  @Override
  void preload(Input input, long timestamp) {
    for (int user = 0; user < 100_000; user++) regions.put("user-" + user, "region-" + random.nextInt(200));
    regions.forEach((user, region) -> input.send("other", user, region, timestamp));
  }

  String user() {
    return "user-" + random.nextInt(105_000);
  }
}
