/**
 * Immutable plans, and the step from a plan and its arguments to the SQL that each shard is sent.
 * Nothing here parses, except when a deferred plan is first needed.
 */
@NullMarked
package dev.sherd.internal.plan;

import org.jspecify.annotations.NullMarked;
