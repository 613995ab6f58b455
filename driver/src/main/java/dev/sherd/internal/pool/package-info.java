/**
 * Owns every physical connection: one pool for each shard, and the leases that it gives out. It
 * uses the backend, and knows nothing of the catalog.
 *
 * <p>These pools are Sherd's own, because HikariCP 7.1 cannot serve here:
 *
 * <ul>
 *   <li>It closes a connection's prepared statements when it comes back, and a point select needs
 *       them kept.
 *   <li>It does not know of settings made in SQL, so they would reach the next borrower. Nor can it
 *       choose a connection by its settings.
 *   <li>A borrower of a shard that is down waits for the whole connection timeout, and so cannot
 *       move on to another shard.
 *   <li>It keeps idle connections for at least 10 seconds, and has no way to admit a borrower to
 *       several pools at once.
 * </ul>
 *
 * <p>When a server connection breaks, a read that nothing came before is run again on a new one. A
 * write cannot be, so a connection that was idle for over a second is pinged before it is lent.
 */
@NullMarked
package dev.sherd.internal.pool;

import org.jspecify.annotations.NullMarked;
