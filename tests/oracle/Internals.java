import java.lang.reflect.Field;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.processor.internals.ProcessorTopology;

/** The private fields of Kafka Streams 4.4 that the oracle reaches into. */
final class Internals {
  /**
   * A join skips its scan for unmatched records by a cached bound that is often too high, which delays them.
   */
  static void hurryOuterJoins(TopologyTestDriver driver) {
    ProcessorTopology topology = get(driver, "processorTopology");
    if (topology == null)
      return;
    for (var node : topology.processors()) {
      Object processor = get(node, "processor");
      if (processor == null
          || !processor.getClass().getName().matches(".*KStreamKStreamJoin(Left|Right)Side.*"))
        continue;
      Object tracker = get(processor, "sharedTimeTracker");
      try {
        field(tracker, "minTime").setLong(tracker, Integer.MIN_VALUE);
      } catch (IllegalAccessException e) {
        throw new LinkageError("minTime", e);
      }
    }
  }

  @SuppressWarnings("unchecked")
  static <T> T get(Object owner, String name) {
    try {
      return (T) field(owner, name).get(owner);
    } catch (IllegalAccessException e) {
      throw new LinkageError(name, e);
    }
  }

  private static Field field(Object owner, String name) {
    for (Class<?> type = owner.getClass(); type != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (!field.getName().equals(name))
          continue;
        field.setAccessible(true);
        return field;
      }
    }
    throw new LinkageError(owner.getClass() + " has no field " + name);
  }
}
