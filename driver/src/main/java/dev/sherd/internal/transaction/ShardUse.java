package dev.sherd.internal.transaction;

import dev.sherd.internal.plan.Lanes;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** What a transaction has done on which shard, apart from what a savepoint can take back. */
final class ShardUse {
  /** The shards whose rows it has read or written, on any connection. */
  final BitSet used = new BitSet();

  /** Those that it has read in auto-commit mode. */
  final BitSet detached = new BitSet();

  /** Those that may hold locks for it. */
  final BitSet locked = new BitSet();

  /** Those where it has run more than plain queries, whose commit therefore cannot wait. */
  final BitSet acted = new BitSet();

  /** Those that have joined only for a snapshot or a setting, and so have nothing to lose. */
  final BitSet idle = new BitSet();

  /** How many physical statements have written, at the least. */
  int writes;

  /** Whether its commit must use the gates even if it has stayed on one shard. */
  boolean needsGates;

  /** The {@link Lanes} that it has written. */
  int lanes;

  /** The physical tables that it has locked on some shard by reading them. */
  final Set<String> readTables = new HashSet<>();

  /** Whether a foreign key, an index or a trigger may have made it look at other shards. */
  boolean hasDependents;

  /**
   * Parent rows that it has locked or inserted, and cannot have removed since. One that only a
   * query has locked comes with its shard, and any other with -1.
   */
  final Map<Object, Integer> heldParents = new HashMap<>();

  boolean movesRows;

  boolean calledUserCode;
}
