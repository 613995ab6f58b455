package dev.sherd.internal.plan;

import dev.sherd.internal.catalog.Table;
import java.sql.SQLException;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * One occurrence of a table in a statement, with the filters that narrow it.
 *
 * @param key null unless the table is hashed
 * @param partitions null unless it is partitioned
 */
public record TableAccess(
    Table table, @Nullable KeyFilter key, @Nullable PartitionPruner partitions) {
  /** Adds the shards that have rows which matter. A broadcast table adds none, as any will do. */
  void addShards(BitSet shards, Context context) throws SQLException {
    if (key != null) {
      key.addShards(shards, context);
    } else if (table.single()) {
      shards.set(0);
    }
  }
}
