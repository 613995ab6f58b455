/**
 * Reads DDL with Sherd's clauses, and turns it into steps for the shards and new catalog entries.
 * The backend judges each statement first, on shard 0's stand-in, and reports the columns.
 */
@NullMarked
package dev.sherd.internal.ddl;

import org.jspecify.annotations.NullMarked;
