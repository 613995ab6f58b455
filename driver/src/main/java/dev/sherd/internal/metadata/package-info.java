/**
 * Sherd's own tables on the shards: the catalog and its cache, the DDL log, key counters and jobs.
 * It borrows from the pool, and never runs in the name of a session.
 */
@NullMarked
package dev.sherd.internal.metadata;

import org.jspecify.annotations.NullMarked;
