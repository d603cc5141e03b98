import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** One job: its input, and a plain model of its output. bench/README.md states each job in words. */
abstract class Workload {
  /** Keys that begin so only move event time on; their results are ignored. */
  static final String CLOSER = "closer-";

  private static final long[] WORDS = IntStream.range(0, 50_000).mapToLong(Workload::word).toArray();
  private static final long LOWER_CASE_BITS = 0x2020202020202020L;

  /** Keys and values are bytes, one in each character. */
  interface Input {
    void send(String topic, String key, String value, long timestamp);
  }

  final int records;
  final ExpectedRecords stream = new ExpectedRecords();
  final ExpectedTable table = new ExpectedTable();
  SplittableRandom random;

  Workload(int records) {
    this.records = records;
  }

  /** Sends one record to "in", and adds its effect to the model. */
  abstract void next(Input input, long timestamp);

  /** Fills "other" before the engine starts. */
  void preload(Input input, long timestamp) {}

  boolean outputsTable() {
    return true;
  }

  boolean windowed() {
    return false;
  }

  Expected expected() {
    return outputsTable() ? table : stream;
  }

  /** A number below the bound; number n comes with a chance near 1/n. */
  int skewed(int bound) {
    return (int) Math.pow(bound + 1, random.nextDouble()) - 1;
  }

  /** Up to seven letters, the first in the lowest byte. */
  private static long word(int number) {
    long word = 0;
    for (long rest = (number + 1) * 7919L, shift = 0; rest > 0; rest /= 26, shift += Byte.SIZE)
      word |= ('a' + rest % 26) << shift;
    return word;
  }

  /** Words in mixed case with some punctuation, at least this long. */
  String text(int length) {
    var text = ByteBuffer.allocate(length + 2 * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    int size = 0;
    while (size < length) {
      long word = WORDS[skewed(WORDS.length)];
      text.putLong(size, random.nextInt(8) == 0 ? word & ~LOWER_CASE_BITS : word);
      size += Long.BYTES - Long.numberOfLeadingZeros(word) / Byte.SIZE;
      if (random.nextInt(8) == 0)
        text.put(size++, (byte) ',');
      text.put(size++, (byte) ' ');
    }
    return new String(text.array(), 0, size, StandardCharsets.ISO_8859_1);
  }

  static Workload named(String name) {
    return switch (name) {
      case "filter" -> new Filter();
      case "word-count" -> new WordCount();
      case "clicks" -> new Clicks();
      case "enrich" -> new Enrich();
      case "windows" -> new Windows();
      case "sessions" -> new Sessions();
      case "join" -> new Join();
      case "profiles" -> new Profiles();
      default -> throw new IllegalArgumentException("no workload is named " + name);
    };
  }
}
