/**
 * Plans INSERT, UPDATE, DELETE, MERGE and writing CTEs. It may use {@code planner.read} and the
 * packages before it.
 */
@NullMarked
package dev.sherd.internal.planner.write;

import org.jspecify.annotations.NullMarked;
