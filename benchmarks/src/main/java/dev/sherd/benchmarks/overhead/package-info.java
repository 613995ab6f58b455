/** The JMH suite: Sherd beside the raw driver and ShardingSphere-JDBC, and Sherd's parts alone. */
@NullMarked
package dev.sherd.benchmarks.overhead;

import org.jspecify.annotations.NullMarked;
