/** The TPC-H queries on a cluster and on one database: their answers and their times. */
@NullMarked
package dev.sherd.benchmarks.tpch;

import org.jspecify.annotations.NullMarked;
