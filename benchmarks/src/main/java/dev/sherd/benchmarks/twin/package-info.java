/** Runs a backend's own regression scripts on a cluster and on one plain database. */
@NullMarked
package dev.sherd.benchmarks.twin;

import org.jspecify.annotations.NullMarked;
