import java.util.Locale;
import java.util.StringTokenizer;

/** Counts each word of the lines. */
final class WordCount extends Workload {
  WordCount() {
    super(1_000_000);
  }

  @Override
  void next(Input input, long timestamp) {
    String line = text(64);
    input.send("in", "line-" + random.nextInt(1000), line, timestamp);
    var words = new StringTokenizer(line.toLowerCase(Locale.ROOT), ", ");
    while (words.hasMoreTokens()) table.add(words.nextToken(), 1);
  }
}
