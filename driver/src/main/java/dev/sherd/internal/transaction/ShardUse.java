package dev.sherd.internal.transaction;

import java.util.BitSet;

/** What a transaction has done on which shard, apart from what a savepoint can take back. */
final class ShardUse {
  /** The shards whose rows it has read or written, on any connection. */
  final BitSet used = new BitSet();

  /** Those that may hold locks for it. */
  final BitSet locked = new BitSet();

  /** Those that have joined only for a snapshot or a setting, and so have nothing to lose. */
  final BitSet idle = new BitSet();

  /** How many physical statements have written, at the least. */
  int writes;

  /** Whether its commit must use the gates even if it has stayed on one shard. */
  boolean needsGates;

  boolean movesRows;

  boolean calledUserCode;
}
