/**
 * One logical connection's transaction: its state machine, participants, snapshots and locks. It is
 * handed connections, and borrows none.
 */
@NullMarked
package dev.sherd.internal.transaction;

import org.jspecify.annotations.NullMarked;
