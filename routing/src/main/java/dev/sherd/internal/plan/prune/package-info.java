/**
 * Filters that narrow a table to the shards and partitions that can hold a statement's rows. It may
 * use {@code plan.text} and the packages before it.
 */
@NullMarked
package dev.sherd.internal.plan.prune;

import org.jspecify.annotations.NullMarked;
