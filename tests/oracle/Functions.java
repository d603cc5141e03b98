import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.apache.kafka.streams.kstream.Predicate;

/** The named user functions. */
final class Functions {
  static Predicate<String, String> predicate(String name) {
    return switch (name) {
      case "even" -> (k, v) -> num(v) % 2 == 0;
      case "large" -> (k, v) -> num(v) > 3;
      case "hasValue" -> (k, v) -> v != null;
      case "keyIsA" -> (k, v) -> "a".equals(k);
      default -> throw unknown(name);
    };
  }

  static BiFunction<String, String, String> mapper(String name) {
    return switch (name) {
      case "increment" -> (k, v) -> v == null ? null : Long.toString(num(v) + 1);
      case "withKey" -> (k, v) -> k + ":" + v;
      case "oddOrNull" -> (k, v) -> num(v) % 2 == 1 ? v : null;
      default -> throw unknown(name);
    };
  }

  static BiFunction<String, String, String> selector(String name) {
    return switch (name) {
      case "sameKey" -> (k, v) -> k;
      case "initial" -> (k, v) -> k == null || k.isEmpty() ? k : k.substring(0, 1);
      case "bucket" -> (k, v) -> List.of("a", "b", "c").get((int) (num(v) % 3));
      case "bucketOrNull" -> (k, v) -> Arrays.asList(null, "a", "b", "ab").get((int) (num(v) % 4));
      default -> throw unknown(name);
    };
  }

  static Function<String, List<String>> splitter(String name) {
    return switch (name) {
      case "twice" -> v -> Arrays.asList(v, v);
      case "countUp" ->
        v -> LongStream.range(0, num(v) % 4).mapToObj(i -> Long.toString(num(v) + i)).toList();
      default -> throw unknown(name);
    };
  }

  /** Reducers, aggregators, subtractors, mergers and joiners. */
  static BinaryOperator<String> combiner(String name) {
    return switch (name) {
      case "sum" -> (a, b) -> a == null ? b : b == null ? a : Long.toString(num(a) + num(b));
      case "subtract" -> (a, b) -> num(a) <= num(b) ? null : Long.toString(num(a) - num(b));
      case "concat" -> (a, b) -> a + "+" + b;
      case "retract" -> (a, b) -> a + "-" + b;
      case "concatOrNull" -> (a, b) -> num(b) % 4 == 0 ? null : a + "+" + b;
      case "pair" -> (a, b) -> "(" + a + "," + b + ")";
      default -> throw unknown(name);
    };
  }

  private static long num(String text) {
    return text == null ? 0 : text.matches("[0-9]{1,9}") ? Long.parseLong(text) : text.length() + 1;
  }

  static IllegalArgumentException unknown(String name) {
    return new IllegalArgumentException("unknown name " + name);
  }
}
