/** The speed of moves, and what they cost a writer. */
@NullMarked
package dev.sherd.benchmarks.move;

import org.jspecify.annotations.NullMarked;
