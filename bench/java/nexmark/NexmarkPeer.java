import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.Parser;
import nexmark.Event;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.kstream.Consumed;

/** Runs one Nexmark query on Kafka Streams, with the settings of StreamsPeer. */
public final class NexmarkPeer {
  public static void main(String[] array) {
    StreamsPeer.start(array, (arguments, builder) -> {
      String id = arguments.applicationId;
      var events = builder.stream(id + "-in", Consumed.with(Serdes.Long(), serde(Event.parser())));
      new StreamsQueries(events, id + "-out").define(arguments.workload);
    });
  }

  static <T extends Message> Serde<T> serde(Parser<T> parser) {
    return Serdes.serdeFrom(
        (topic, message) -> message == null ? null : message.toByteArray(), (topic, bytes) -> {
          try {
            return bytes == null ? null : parser.parseFrom(bytes);
          } catch (InvalidProtocolBufferException error) {
            throw new SerializationException(error);
          }
        });
  }
}
