/** How long a new JVM takes to get its first answer from a cluster with many partitions. */
@NullMarked
package dev.sherd.benchmarks.opening;

import org.jspecify.annotations.NullMarked;
