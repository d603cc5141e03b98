import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.functions.co.KeyedCoProcessFunction;
import org.apache.flink.types.Row;
import org.apache.flink.util.Collector;

/** Adds the key's current region to each row of the first input; the second input sets the regions. */
public final class LookUp extends KeyedCoProcessFunction<String, Row, Row, Row> {
  private static final long serialVersionUID = 1;
  private transient ValueState<String> region;

  @Override
  public void open(OpenContext context) {
    region = getRuntimeContext().getState(new ValueStateDescriptor<>("region", Types.STRING));
  }

  @Override
  public void processElement1(Row row, Context context, Collector<Row> out) throws Exception {
    out.collect(Row.of(row.getField(0), row.getField(1), row.getField(2), region.value()));
  }

  @Override
  public void processElement2(Row row, Context context, Collector<Row> out) throws Exception {
    region.update((String) row.getField(1));
  }
}
