/** Keeps the catalog in step with the triggers and routines that shard 0 has. */
@NullMarked
package dev.sherd.internal.ddl.code;

import org.jspecify.annotations.NullMarked;
