/** Runs DDL on every shard, so that all of it happens or none. */
@NullMarked
package dev.sherd.internal.schema;

import org.jspecify.annotations.NullMarked;
