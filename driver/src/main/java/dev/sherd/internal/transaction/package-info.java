/**
 * One logical connection's transaction: its state machine, participants, snapshots and locks. It is
 * handed connections, and borrows none.
 *
 * <p>Under READ COMMITTED on PostgreSQL, a plain query of a further shard runs in auto-commit mode,
 * and so leaves nothing to commit there. The transaction must have read the same tables on some
 * shard before, so that it still keeps DDL from them.
 */
@NullMarked
package dev.sherd.internal.transaction;

import org.jspecify.annotations.NullMarked;
