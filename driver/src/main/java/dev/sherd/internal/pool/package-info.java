/**
 * Owns every physical connection: one pool for each shard, and the leases that it gives out. It
 * uses the backend, and knows nothing of the catalog.
 */
@NullMarked
package dev.sherd.internal.pool;

import org.jspecify.annotations.NullMarked;
