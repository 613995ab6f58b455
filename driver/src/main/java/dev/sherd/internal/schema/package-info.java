/**
 * Runs DDL on every shard, through the DDL log. It may use queries and writes, and starts no job.
 *
 * <p>A schema change takes every shard's schema lock, in shard order. It is first tried on shard
 * 0's stand-in. There the backend judges the statement and reports the resulting columns, so Sherd
 * need not understand every type and option. The change then becomes steps and catalog entries,
 * which are recorded in {@code sherd_ddl_log}.
 *
 * <ul>
 *   <li>SQLite, PostgreSQL: All in the caller's transaction. Where its commit is not atomic, shard
 *       0 commits first, with the record. Commit recovery finishes it; or else shards with an older
 *       catalog version replay the record.
 *   <li>MariaDB, MySQL: The record is written as undecided before the trial, and as decided after
 *       it. Steps can be repeated. An undecided change is undone, and a decided one is finished.
 *       One that a shard's rows make fail is undone.
 * </ul>
 *
 * <p>Recovery runs when a JVM opens the cluster, before the next DDL, when a statement finds a
 * shard behind, and on servers every {@code sherd.recoveryInterval}. It takes the same locks, so it
 * cannot mistake a running change for a dead one.
 *
 * <p>The changes of a move have no trial. On servers their renames commit one by one, since holding
 * every shard's tables at once would deadlock with the application's transactions. Their renames
 * come first, and wait at most a second for a lock. The other steps then run in a transaction on
 * each shard, except DDL on MariaDB and MySQL. A failure up to there is undone. After it the change
 * is decided and only goes forward, and the catalog is written last.
 */
@NullMarked
package dev.sherd.internal.schema;

import org.jspecify.annotations.NullMarked;
