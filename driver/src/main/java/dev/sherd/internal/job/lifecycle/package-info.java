/**
 * Creates and expires partitions, and resumes the jobs of JVMs that have died. It may use the other
 * jobs.
 *
 * <p>Partitions are ordinary tables on every backend, copied from the table's empty base. SQLite
 * creates one inside the caller's transaction, since a file has a single writer. A server creates
 * it on another connection, so the caller's transaction is neither committed nor left holding a
 * schema lock. For that reason partitions have no foreign keys: creating one could wait for the
 * caller.
 *
 * <p>The transaction that writes a partition's first row also inserts a mark in {@code
 * sherd_partition_use}. A lifecycle counts marks, so a rolled-back insert counts for nothing.
 */
@NullMarked
package dev.sherd.internal.job.lifecycle;

import org.jspecify.annotations.NullMarked;
