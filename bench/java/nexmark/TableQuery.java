import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Map;

/** A query whose result is a table. Rows are compared as text, so that a difference can be read. */
abstract class TableQuery extends Query implements Expected {
  interface Decoder {
    Object decode(byte[] bytes) throws InvalidProtocolBufferException;
  }

  static final Decoder NUMBER =
      bytes -> bytes.length == Long.BYTES ? ByteBuffer.wrap(bytes).getLong() : bytes.length + " bytes";

  private final Decoder keys, values;
  private long eventsInRows = -1;

  TableQuery(int events, Decoder keys, Decoder values) {
    super(events);
    this.keys = keys;
    this.values = values;
  }

  /** The result of the events so far. */
  abstract Map<?, ?> rows();

  @Override
  final boolean outputsTable() {
    return true;
  }

  @Override
  final Expected expected() {
    return this;
  }

  @Override
  public final void saw(String key, String value, long timestamp) {
    table.saw(text(keys, key), value == null ? null : text(values, value), timestamp);
  }

  @Override
  public final long changes() {
    return table.changes();
  }

  @Override
  public final String difference() {
    if (eventsInRows != events()) {
      table.rows.clear();
      rows().forEach((key, value) -> table.rows.put(text(key), text(value)));
      eventsInRows = events();
    }
    return table.difference();
  }

  private static String text(Decoder decoder, String bytes) {
    try {
      return text(decoder.decode(bytes.getBytes(StandardCharsets.ISO_8859_1)));
    } catch (InvalidProtocolBufferException error) {
      throw new IllegalStateException("wrong output: " + error.getMessage(), error);
    }
  }

  private static String text(Object object) {
    return object instanceof Message message ? "{" + TextFormat.shortDebugString(message) + "}"
                                             : object.toString();
  }
}
