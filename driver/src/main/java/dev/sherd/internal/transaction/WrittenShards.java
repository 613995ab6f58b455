package dev.sherd.internal.transaction;

import dev.sherd.internal.config.Options;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * The shards that a transaction has written. Immutable, so that a savepoint can keep it.
 *
 * @param rows those with written rows
 * @param schema those with DDL
 */
record WrittenShards(BitSet rows, BitSet schema) {
  static final WrittenShards NONE = new WrittenShards(new BitSet(), new BitSet());

  WrittenShards withRows(int shard) {
    return rows.get(shard) ? this : new WrittenShards(with(rows, shard), schema);
  }

  WrittenShards withSchema(int shard) {
    return schema.get(shard) ? this : new WrittenShards(rows, with(schema, shard));
  }

  private static BitSet with(BitSet shards, int shard) {
    BitSet more = (BitSet) shards.clone();
    more.set(shard);
    return more;
  }

  boolean has(int shard) {
    return rows.get(shard) || schema.get(shard);
  }

  BitSet all() {
    BitSet all = (BitSet) rows.clone();
    all.or(schema);
    return all;
  }

  /** Those that cannot commit apart. DDL needs only shard 0, whose log can bring the others up. */
  BitSet inseparable() {
    return schema.isEmpty() ? rows : with(rows, 0);
  }

  /**
   * Refuses a write that would make a commit which this cluster cannot, or is not to, make.
   *
   * @param atomic whether the transaction is ready to commit several shards as one
   * @param obstacle why the cluster cannot; null if it can
   */
  void requireCommittable(Options.CommitMode mode, boolean atomic, @Nullable String obstacle)
      throws SQLException {
    if (atomic || mode == Options.CommitMode.SEQUENTIAL || inseparable().cardinality() < 2) {
      return;
    }
    BitSet shards = inseparable();
    String problem =
        "The transaction would write shard "
            + shards.nextSetBit(0)
            + (rows.get(0) || schema.isEmpty() ? "" : ", which records its DDL,")
            + " and shard "
            + (shards.length() - 1)
            + ", ";
    if (mode == Options.CommitMode.SINGLE_SHARD) {
      throw SqlState.REFUSED.error(
          problem
              + "which sherd.commit=single_shard forbids. Write one distribution key in a"
              + " transaction.");
    }

    throw SqlState.REFUSED.error(
        obstacle == null
            ? problem + "but it began as read-only. Call setReadOnly(false) between transactions."
            : problem
                + "and "
                + obstacle
                + " Or set sherd.commit=sequential to commit shard by shard.");
  }
}
