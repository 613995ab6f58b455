package dev.sherd.internal.plan.prune;

import java.sql.SQLException;
import java.util.BitSet;

/** Finds the shards on which a filter can match. */
public sealed interface ShardFilter permits KeyFilter, RangeFilter {
  void addShards(BitSet shards, PruningContext context) throws SQLException;
}
