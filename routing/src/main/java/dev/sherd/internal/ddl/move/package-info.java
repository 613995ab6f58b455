/**
 * The schema changes of moves: a new layout, a new shard or a rebalance. It may use {@code
 * ddl.table} and the packages before it.
 */
@NullMarked
package dev.sherd.internal.ddl.move;

import org.jspecify.annotations.NullMarked;
