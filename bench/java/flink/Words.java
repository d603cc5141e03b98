import java.util.Locale;
import java.util.regex.Pattern;
import org.apache.flink.table.functions.TableFunction;

/** Splits a line into lower-case words. */
public final class Words extends TableFunction<String> {
  private static final long serialVersionUID = 1;
  private static final Pattern NOT_A_WORD = Pattern.compile("\\W+");

  public void eval(String line) {
    for (String word : NOT_A_WORD.split(line.toLowerCase(Locale.ROOT))) collect(word);
  }
}
