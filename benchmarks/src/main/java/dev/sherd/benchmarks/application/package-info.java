/** Whole applications, as BenchBase runs them. */
@NullMarked
package dev.sherd.benchmarks.application;

import org.jspecify.annotations.NullMarked;
