import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;

/**
 * The numbered lines of input, and what the output must be for them. A line is three words: its user, and two
 * that spell its number. So each line is unique, while the state stays small.
 */
final class Ledger {
  static final int PARTITIONS = 6;
  /** Shares no factor with PARTITIONS, so that each user is in every partition. */
  static final int USERS = 61;
  private static final int BASE = 2000;
  private static final int WORDS_PER_LINE = 3;

  private int sent;
  private final BitSet joined = new BitSet();
  /** For each user in each input partition, the last line that was joined. */
  private final int[] latest = new int[USERS * PARTITIONS];
  private final Map<String, Long> expected = new HashMap<>();
  private final Map<String, Long> counts = new HashMap<>();
  private long countedWords;
  private String problem = "";

  Ledger() {
    Arrays.fill(latest, -1);
  }

  static String user(int number) {
    return "u" + number % USERS;
  }

  static String region(int number) {
    return "r" + number % USERS % 7;
  }

  static String line(int number) {
    return user(number) + " h" + number / BASE + " l" + number % BASE;
  }

  /** Returns the number of the next line, which the caller must send. */
  synchronized int next() {
    for (String word : line(sent).split(" ")) expected.merge(word, 1L, Long::sum);
    return sent++;
  }

  synchronized void seeJoined(String key, String value) {
    int number = numberOf(value);
    if (number < 0 || number >= sent || !user(number).equals(key)
        || !value.equals(region(number) + " " + line(number))) {
      complain("no input gives the record " + key + ": " + value);
    } else if (joined.get(number)) {
      complain("line " + number + " was joined twice");
    } else {
      int lane = number % latest.length;
      if (number < latest[lane])
        complain("line " + number + " came after line " + latest[lane]);
      if (number - latest.length > latest[lane])
        complain("line " + (number - latest.length) + " was left out");
      latest[lane] = number;
      joined.set(number);
    }
  }

  synchronized void seeCount(String word, long count) {
    long before = counts.getOrDefault(word, 0L);
    long most = expected.getOrDefault(word, 0L);
    if (count <= before)
      complain("the count of " + word + " went from " + before + " to " + count);
    if (count > most)
      complain(word + " was counted " + count + " times, but sent " + most + " times");
    counts.put(word, count);
    countedWords += count - before;
  }

  synchronized void complain(String what) {
    if (problem.isEmpty())
      problem = what;
  }

  synchronized int sent() {
    return sent;
  }

  /** All lines before this one are joined, and each user's count has got as far. */
  synchronized long done() {
    long fewest = Long.MAX_VALUE;
    for (int user = 0; user < USERS; user++) fewest = Math.min(fewest, counts.getOrDefault(user(user), 0L));
    return Math.min(joined.nextClearBit(0), fewest * USERS);
  }

  /** No count is ever too high, so if their sum is right, each one is. */
  synchronized boolean isComplete() {
    return joined.nextClearBit(0) == sent && countedWords == (long) sent * WORDS_PER_LINE;
  }

  /** The first wrong thing that was seen, or nothing. */
  synchronized String problem() {
    return problem;
  }

  private static int numberOf(String joinedLine) {
    try {
      String[] words = joinedLine.split(" ");
      return Integer.parseInt(words[2].substring(1)) * BASE + Integer.parseInt(words[3].substring(1));
    } catch (RuntimeException malformed) {
      return -1;
    }
  }
}
