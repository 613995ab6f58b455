/**
 * Runs DDL on every shard, through the DDL log. It may use queries and writes, and starts no job.
 */
@NullMarked
package dev.sherd.internal.schema;

import org.jspecify.annotations.NullMarked;
