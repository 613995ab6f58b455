/** Runs plans over a session's shards. The {@code java.sql} surface calls only this package. */
@NullMarked
package dev.sherd.internal.exec;

import org.jspecify.annotations.NullMarked;
