/**
 * The context of one statement, sending SQL to shards, and checking that the cached catalog was
 * fresh. It reaches higher packages only through {@code SqlEngine}.
 *
 * <p>Each shard has a catalog version and a partition version. A JVM caches what they stand for,
 * and {@code Freshness} decides when to ask again.
 *
 * <ul>
 *   <li>Every partition that could match is known: The cache is trusted for 500 ms after the shard
 *       was last asked. This bounds how long an expired partition shows.
 *   <li>The statement relies on a partition's absence, as an open date range does: The shard is
 *       asked now: before a write, or after a read has taken its snapshot.
 *   <li>A shard reports a missing table or column: The shard is asked now.
 * </ul>
 *
 * <p>If the cache was stale, the statement is planned and started again. Where its effects cannot
 * be taken back and it is not the transaction's first, the transaction is rolled back with {@code
 * 40001}. So a row that one JVM commits to a new partition is seen by the next statement of any
 * other.
 */
@NullMarked
package dev.sherd.internal.exec;

import org.jspecify.annotations.NullMarked;
