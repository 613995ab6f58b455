/** What isolation across shards costs, and how soon deadlocks end. */
@NullMarked
package dev.sherd.benchmarks.isolation;

import org.jspecify.annotations.NullMarked;
