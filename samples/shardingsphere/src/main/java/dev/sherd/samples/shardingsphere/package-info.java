/** Moves a running ShardingSphere-JDBC set-up into Sherd. */
@NullMarked
package dev.sherd.samples.shardingsphere;

import org.jspecify.annotations.NullMarked;
