/**
 * Opens and wires a cluster, and takes each statement through planning, dispatch and retries. It
 * may use every package but {@code jdbc}.
 *
 * <p>Take {@code SELECT city FROM logins WHERE customer_id = ?}, in a transaction.
 *
 * <ol>
 *   <li><b>{@code jdbc}</b> takes the connection's lock, starts the call's time limits, and hands
 *       the statement to the engine.
 *   <li><b>{@code engine}</b> finds the plan by the statement's shape, in which parameters and
 *       literal values are numbered markers. Each catalog version has its own plan cache, so DDL
 *       needs no invalidation.
 *   <li><b>{@code planner}</b> makes the plan if none is cached. A statement that names nothing in
 *       the catalog and calls none of Sherd's functions is passed to shard 0 unparsed. A plan never
 *       depends on a value, and its costlier alternatives are built only when needed.
 *   <li><b>{@code query}</b> routes. The plan's filters meet the arguments and give shards and
 *       partitions, whose physical names are spliced into the text.
 *   <li><b>{@code session}</b> borrows the shard's connection from <b>{@code pool}</b>, with the
 *       session's settings. <b>{@code transaction}</b> makes it join, and sends it the
 *       transaction's options and savepoints.
 *   <li><b>{@code exec}</b> runs the SQL, side by side if there are several shards. A cursor of
 *       <b>{@code query}</b> merges their rows.
 *   <li><b>{@code jdbc}</b> ends the call, and the session gives back each connection that no
 *       transaction or open result needs.
 * </ol>
 *
 * <p>If a step fails, the connection classifies the error once, as a {@code Failure}. {@code
 * StatementRetries} starts the statement again if a stale catalog, a lost connection or a commit
 * that fell inside it was the cause, and nothing has taken effect. Otherwise the transaction
 * manager does what one database would.
 *
 * <p>There are a few short cuts. A connection keeps the plans of the statements that it has lately
 * prepared, and the whole context of one whose key names its shard. A query whose shards lately
 * took under 100 µs each asks them one by one, which is quicker than waking threads. SQLite adds a
 * group up only when its row is read, so the workers read each shard's first groups ahead.
 *
 * <p>On SQLite, a plain query's few integer literals are bound as parameters, so that its prepared
 * statement serves again. A batch of inserts goes up to 32 rows to a statement there; if that fails
 * or skips a row, it is undone and run entry by entry.
 *
 * <p>When Sherd cannot parse a statement, it has the backend check it against the empty stand-ins.
 * The user gets the backend's error if there is one, and a refusal otherwise.
 */
@NullMarked
package dev.sherd.internal.engine;

import org.jspecify.annotations.NullMarked;
