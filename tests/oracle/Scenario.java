import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A topology, its input and the expected output: the JSON file, and the three ways to compare output. */
final class Scenario {
  private static final ObjectMapper JSON =
      new ObjectMapper()
          .setVisibility(PropertyAccessor.FIELD, JsonAutoDetect.Visibility.ANY)
          .setDefaultPropertyInclusion(JsonInclude.Include.NON_NULL);

  Long seed;
  boolean everyUpdate, bulk, partitioned;
  List<Node> nodes = new ArrayList<>();
  List<Step> steps = new ArrayList<>();

  static final class Node {
    String id, op;
    List<String> in = new ArrayList<>();
    String topic, type, key, fn, subtractor, merger, init;
    List<String> fns, topics;
    Window window;
    Long history, before, after, grace, interval;
    Boolean onClose, everyUpdate;
    String compare;
  }

  record Window(String type, long size, Long advance, long grace) {}

  static final class Step {
    String topic;
    Row record;
    Long advance;
    Map<String, List<Row>> expect;
  }

  @JsonFormat(shape = JsonFormat.Shape.ARRAY)
  record Row(String key, String value, Long time) {}

  static Scenario read(Path file) throws IOException {
    return JSON.readValue(file.toFile(), Scenario.class);
  }

  /** JSON with one node or step on each line. */
  String text() {
    var members = new StringJoiner(",\n", "{\n", "\n}\n");
    for (var member : JSON.valueToTree(this).properties()) {
      JsonNode value = member.getValue();
      members.add("\"" + member.getKey() + "\": "
          + (!value.isArray() ? value
                              : value.valueStream()
                                    .map(JsonNode::toString)
                                    .collect(Collectors.joining(",\n  ", "[\n  ", "\n]"))));
    }
    return members.toString();
  }

  /** The comparison of each sink topic. */
  Map<String, String> sinks() {
    var sinks = new TreeMap<String, String>();
    for (Node node : nodes) {
      if (!node.op.equals("to") && !node.op.equals("toDynamic"))
        continue;
      for (String topic : node.topics != null ? node.topics : List.of(node.topic)) {
        sinks.put(topic, Objects.requireNonNullElse(node.compare, "sequence"));
      }
    }
    return sinks;
  }

  /** Rewrites each step's output so that outputs which compare as equal are equal. */
  List<Map<String, List<Row>>> canonical(List<Map<String, List<Row>>> outputs) {
    var result = outputs.stream().<Map<String, List<Row>>>map(step -> new TreeMap<>()).toList();
    sinks().forEach((topic, compare) -> {
      var content = new HashMap<String, String>();
      for (int i = 0; i < outputs.size(); i++) {
        List<Row> rows = outputs.get(i).getOrDefault(topic, List.of());
        rows = switch (compare) {
          case "sequence" -> rows;
          case "multiset" -> sorted(rows);
          case "table" -> changes(content, rows);
          default -> throw new IllegalArgumentException("unknown comparison " + compare);
        };
        if (!rows.isEmpty())
          result.get(i).put(topic, rows);
      }
    });
    return result;
  }

  /** The canonical form of all steps' output taken together. */
  Map<String, List<Row>> total(List<Map<String, List<Row>>> outputs, boolean anyOrder) {
    var all = new TreeMap<String, List<Row>>();
    outputs.forEach(step
        -> step.forEach((topic, rows) -> all.computeIfAbsent(topic, t -> new ArrayList<>()).addAll(rows)));
    var total = canonical(List.of(all)).get(0);
    if (anyOrder)
      total.replaceAll((topic, rows) -> sorted(rows));
    return total;
  }

  static List<Row> sorted(List<Row> rows) {
    return rows.stream().sorted(Comparator.comparing(Row::toString)).toList();
  }

  private static List<Row> changes(Map<String, String> content, List<Row> updates) {
    var last = new HashMap<String, String>();
    updates.forEach(row -> last.put(row.key(), row.value()));
    var changed = new ArrayList<Row>();
    last.forEach((key, value) -> {
      if (!Objects.equals(content.put(key, value), value))
        changed.add(new Row(key, value, null));
    });
    return sorted(changed);
  }
}
