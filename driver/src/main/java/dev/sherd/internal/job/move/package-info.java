/** Moves rows while they are in use: to a new layout, to other buckets, or to a new shard. */
@NullMarked
package dev.sherd.internal.job.move;

import org.jspecify.annotations.NullMarked;
