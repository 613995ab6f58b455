package dev.sherd.internal.session;

/** Which of a shard's servers may run a statement of a read-only connection or transaction. */
public enum ServerChoice {
  PRIMARY,

  /** The one that the transaction has joined, or else the primary. */
  JOINED,

  /** Also a replica that has all that its primary has committed by now. */
  CURRENT_REPLICA,

  /** Also a replica that is behind by no more than {@code sherd.maxReplicaLag}. */
  RECENT_REPLICA,

  /** Also a replica that the caller will have catch up before it takes its snapshot. */
  REPLICA_FOR_SNAPSHOT
}
