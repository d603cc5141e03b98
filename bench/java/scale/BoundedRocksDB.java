import java.util.Map;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.Cache;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.WriteBufferManager;

/** Keeps the block caches and write buffers of all Kafka Streams' stores within the setting rocksdb.bytes. */
public final class BoundedRocksDB implements RocksDBConfigSetter {
  private static Cache cache;
  private static WriteBufferManager buffers;

  @Override
  public void setConfig(String store, Options options, Map<String, Object> settings) {
    long bytes = Long.parseLong(settings.get("rocksdb.bytes").toString());
    synchronized (BoundedRocksDB.class) {
      if (cache == null) {
        cache = new LRUCache(bytes, 2, false, 0.5);
        buffers = new WriteBufferManager(bytes * 2 / 3, cache);
      }
    }
    var table = (BlockBasedTableConfig) options.tableFormatConfig();
    table.setBlockCache(cache);
    table.setCacheIndexAndFilterBlocks(true);
    table.setCacheIndexAndFilterBlocksWithHighPriority(true);
    options.setTableFormatConfig(table);
    options.setWriteBufferManager(buffers);
  }

  /** The stores share all that was made, so it lasts as long as the process. */
  @Override
  public void close(String store, Options options) {}
}
