/**
 * Immutable plans, and the step from a plan and its arguments to the SQL that each shard is sent.
 * It may use {@code plan.prune} and the packages before it.
 */
@NullMarked
package dev.sherd.internal.plan;

import org.jspecify.annotations.NullMarked;
