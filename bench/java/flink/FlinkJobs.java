import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/** The referee's workloads in Flink SQL, over the tables that FlinkTables declares. */
final class FlinkJobs {
  static String query(String job, StreamTableEnvironment tables) {
    return switch (job) {
      case "filter" -> "INSERT INTO records SELECT k, LOWER(v), ts FROM t_in WHERE v NOT LIKE 'ABC%'";
      case "word-count" ->
        "INSERT INTO upserts SELECT w, CAST(COUNT(*) AS STRING) FROM t_in, LATERAL TABLE(words(v)) AS t(w) "
            + "GROUP BY w";
      case "clicks" ->
        "INSERT INTO upserts SELECT COALESCE(region, 'UNKNOWN'), CAST(SUM(CAST(v AS BIGINT)) AS STRING) FROM "
            + withRegions(tables, "SELECT k, v, ts FROM t_in") + " GROUP BY COALESCE(region, 'UNKNOWN')";
      case "enrich" ->
        "INSERT INTO records SELECT k, region || ' ' || v, ts FROM "
            + withRegions(tables, "SELECT SUBSTRING(v, 1, POSITION(' ' IN v) - 1), v, ts FROM t_in")
            + " WHERE region IS NOT NULL";
      case "windows" ->
        "INSERT INTO records SELECT k || '@' || " + millis("window_start")
            + ", CAST(COUNT(*) AS STRING), MAX(ts) FROM "
            + "HOP(TABLE t_in, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '10' SECOND)"
            + " GROUP BY k, window_start, window_end";
      case "sessions" ->
        "INSERT INTO records SELECT k || '@' || " + millis("MIN(ts)") + " || '-' || " + millis("MAX(ts)")
            + ", CAST(COUNT(*) AS STRING), MAX(ts) FROM "
            + "SESSION(TABLE t_in PARTITION BY k, DESCRIPTOR(ts), INTERVAL '10' SECOND)"
            + " GROUP BY k, window_start, window_end";
      case "join" ->
        "INSERT INTO records SELECT a.k, a.v || '|' || b.v, b.ts FROM t_in a JOIN t_other b ON a.k = b.k "
            + "AND b.ts BETWEEN a.ts - INTERVAL '5' SECOND AND a.ts + INTERVAL '5' SECOND";
      case "profiles" ->
        "INSERT INTO upserts SELECT k, CAST(COUNT(*) AS STRING) || ' ' || LAST_VALUE(v) FROM t_in GROUP BY k";
      default -> throw new IllegalArgumentException("no workload is named " + job);
    };
  }

  private static String millis(String time) {
    return ("CAST(TIMESTAMPDIFF(SECOND, TIMESTAMP '1970-01-01 00:00:00', CAST(%s AS TIMESTAMP(3))) * "
        + "CAST(1000 AS BIGINT) + MOD(EXTRACT(MILLISECOND FROM %1$s), 1000) AS STRING)")
        .formatted(time);
  }

  /**
   * Flink SQL has no join against a table's current row, so this one is a keyed function. Returns the view's
   * name.
   */
  private static String withRegions(StreamTableEnvironment tables, String stream) {
    tables.createTemporaryView("joined",
        tables.toDataStream(tables.sqlQuery(stream))
            .keyBy(row -> (String) row.getField(0), Types.STRING)
            .connect(tables.toDataStream(tables.from("t_other"))
                    .keyBy(row -> (String) row.getField(0), Types.STRING))
            .process(new LookUp(),
                Types.ROW_NAMED(new String[] {"k", "v", "ts", "region"}, Types.STRING, Types.STRING,
                    Types.INSTANT, Types.STRING)));
    return "joined";
  }
}
