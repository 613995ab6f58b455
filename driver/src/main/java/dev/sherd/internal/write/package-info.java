/**
 * Runs INSERT, UPDATE, DELETE and batches, all through {@code WriteGateway}, which reports changed
 * rows to listeners. It may use {@code query}, and knows no listener by name.
 *
 * <p>For an INSERT, Sherd first works out every value that places a row, including defaults and
 * generated keys, and then groups the rows by shard and partition. A long list of literal rows is
 * planned as two rows, and run with each row's values. An UPDATE or DELETE goes to the shards as it
 * is when no row can move and no shard needs another's rows.
 *
 * <p>Otherwise it runs <b>row by row</b>. One query, planned like any read, returns each affected
 * row with its new values. Rows are then written by primary key, or by all their values if there is
 * none. Rows that move are deleted first and inserted last, so they cannot collide with their old
 * selves. On servers the query locks the rows where it can. Where it cannot, each write checks that
 * the row is unchanged, and a change gives {@code 40001}.
 *
 * <p>{@code WriteDependencies} tells which writes a global index, a foreign key or a move depends
 * on. {@code WriteGateway} gives those rows' old and new values to the listeners in {@code
 * constraint}, which run further statements in the same transaction. docs/safety.md has the
 * argument for their safety.
 *
 * <p>Triggers fire from the same place. The backend keeps each on shard 0's stand-in, which no row
 * reaches, and so judges its DDL. The catalog has a copy, which Sherd interprets. A trigger on a
 * physical table would not do: it could not read another shard, nor change where its row goes.
 *
 * <p>A MERGE, a WITH that writes, a write of several tables, or a lock that no one shard can take
 * is cut into simpler statements, which {@code CompoundExecutor} runs in one transaction.
 *
 * <p>A write of several physical statements runs in a transaction, or under a savepoint in the
 * caller's. On PostgreSQL a failure aborts the caller's transaction instead.
 */
@NullMarked
package dev.sherd.internal.write;

import org.jspecify.annotations.NullMarked;
