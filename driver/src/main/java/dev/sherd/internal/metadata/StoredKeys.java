package dev.sherd.internal.metadata;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.keygen.BitReversed;
import dev.sherd.keygen.KeyOrder;
import dev.sherd.keygen.Ordered;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** Works out from the keys in a table where their counter must stand. */
public record StoredKeys(MetadataTables tables, Syntax syntax) {
  /** A counter from which no sequence can issue a key. */
  static final long USED_UP = Long.MAX_VALUE - Integer.MAX_VALUE;

  /** The first counter beyond all keys of an identity column. */
  public long counterAfter(Table table, Column column, List<ShardConnection> shards)
      throws SQLException {
    KeyOrder order = requireNonNull(column.identity()).sequence().order();
    String key = syntax.quoteName(column.name());
    String select =
        order instanceof Ordered ordered
            ? (ordered.increment() > 0 ? "max(" : "min(") + key + ")"
            : key;
    AtomicLong next = new AtomicLong(1);
    for (ShardConnection shard : table.hasStandIn() ? shards : shards.subList(0, 1)) {
      for (ObjectName name : tables.readState(shard, 0).physicalTables(table)) {
        shard.run(
            physical ->
                Jdbc.forEach(
                    physical,
                    "SELECT " + select + " FROM " + name.quoted(syntax),
                    row ->
                        next.accumulateAndGet(
                            row.getObject(1) == null ? 1 : counterAfter(order, row.getLong(1)),
                            Math::max)));
      }
    }
    return next.get();
  }

  private static long counterAfter(KeyOrder order, long key) {
    if (order instanceof BitReversed reversed) {
      boolean issued = key > 0 && (key < reversed.skipMin() || key > reversed.skipMax());
      return issued
          ? Math.min(USED_UP - 1, Long.reverse(key) >>> (Long.SIZE - reversed.bits())) + 1
          : 1;
    }
    return ((Ordered) order).counterAfter(key);
  }
}
