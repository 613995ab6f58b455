package dev.sherd.internal.query;

/** What a reader may need to see, beyond what a plain query is sure to. */
public enum Visibility {
  /**
   * Every commit that is already prepared. A transaction releases its locks on one shard before its
   * rows show on another, so whoever has just got such a lock needs this to see all of them.
   */
  PREPARED_COMMITS,

  /**
   * The catalog and partitions as they are now, and not as cached. If they differ, the statement
   * starts again.
   */
  CURRENT_CATALOG
}
