/** Runs sqllogictest files on a SQLite cluster, with one plain database to judge mismatches. */
@NullMarked
package dev.sherd.benchmarks.logictest;

import org.jspecify.annotations.NullMarked;
