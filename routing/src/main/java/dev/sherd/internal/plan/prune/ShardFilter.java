package dev.sherd.internal.plan.prune;

import dev.sherd.internal.plan.PlanContext;
import java.sql.SQLException;
import java.util.BitSet;

/** Finds the shards on which a filter can match. */
public sealed interface ShardFilter permits KeyFilter, RangeFilter {
  void addShards(BitSet shards, PlanContext context) throws SQLException;
}
