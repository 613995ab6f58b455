/**
 * Decides who enforces each constraint, and plans global indexes and foreign keys. It may use
 * {@code ddl.change} and the packages before it.
 */
@NullMarked
package dev.sherd.internal.ddl.constraint;

import org.jspecify.annotations.NullMarked;
