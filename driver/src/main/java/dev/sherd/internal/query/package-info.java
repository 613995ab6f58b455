/**
 * Runs reads: routes, scatters, gathers and index look-ups, all through {@code ReadGateway}. It may
 * use {@code exec} and its own cursors.
 *
 * <p><b>Route.</b> If all the rows lie on one shard, that shard gets the statement with only the
 * table names changed. Several partitions become a {@code UNION ALL}. On MariaDB and MySQL a union
 * turns ENUM, SET and JSON into text, so partitions with such columns are read one by one. The
 * backend's result set is handed on in a thin wrapper.
 *
 * <p><b>Concat.</b> Eight or more queries under {@code UNION ALL}, all with stored columns of the
 * same types, each run by their own plan.
 *
 * <p><b>Scatter.</b> Each shard runs the query, with its LIMIT raised by the OFFSET and any missing
 * sort columns added. The results are concatenated or merged as streams. Java merges only values
 * that it can compare exactly as the backend does; other sorts finish in scratch tables.
 *
 * <p><b>Combine.</b> Shards send partial aggregates, such as a sum and a count for {@code avg}. A
 * second query over them does the grouping, HAVING, expressions and order. If an aggregate or
 * window does not split, the shards still do FROM and WHERE, and send the columns that it needs.
 *
 * <p><b>Gather.</b> The statement is cut into pieces: whole subqueries and co-located joins where
 * shards can run them, and otherwise single tables with their filters and needed columns. Pieces
 * that look small are fetched first. Up to 5,000 of one piece's join values are sent along to
 * narrow the next. The pieces go into scratch tables, the larger ones indexed on their join
 * columns, and the statement runs over those. Before choosing a Gather, the planner tries to run
 * scalar subqueries first, which often leaves a Route or a Scatter. A table whose rows a join only
 * counts is counted on the shards.
 *
 * <p>Scratch tables are temporary tables in a private SQLite database, or on one of the servers.
 * They use a separate connection, so a read-only transaction can gather. The exception is a server
 * transaction that has run DDL, which another connection could not see. On PostgreSQL a piece of up
 * to 200 rows needs no table: it is bound to the last query as arrays. So is any piece on a
 * standby.
 */
@NullMarked
package dev.sherd.internal.query;

import org.jspecify.annotations.NullMarked;
