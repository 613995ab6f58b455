/** Benchmarks of Sherd beside the raw driver. They use JDBC and Sherd's public API only. */
@NullMarked
package dev.sherd.benchmarks;

import org.jspecify.annotations.NullMarked;
