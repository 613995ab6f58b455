/**
 * Sherd's own tables on the shards: the catalog and its cache, the DDL log, key counters and jobs.
 * It borrows from the pool, and never runs in the name of a session.
 *
 * <p>Sherd fills identity columns before it routes, because the key may choose the shard. Each
 * sequence has a counter in {@code sherd_counter}. A JVM leases blocks of it in a transaction of
 * its own, which no rollback of the application's can touch. Blocks start at 32 and double up to
 * the sequence's {@code CACHE}. On close, the unused rest is given back if nobody has leased since.
 * On SQLite the counters have a file of their own, since the caller may be holding any shard's
 * write lock.
 */
@NullMarked
package dev.sherd.internal.metadata;

import org.jspecify.annotations.NullMarked;
